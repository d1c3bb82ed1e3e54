"""Ways to choose the next runs of a campaign. Each takes the runs so far, with their results, and gives `count` more.

A method imports its own library when it is made, so that the others can run without it.
"""

import warnings

import numpy as np
import pandas as pd
from campaign_problems import Problem
from surrogate_functions import Array


class RandomSearch:
    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.random = problem, np.random.default_rng(seed)

    def __call__(self, rows: Array, results: Array, count: int) -> Array:
        if self.problem.table:
            return self.random.choice(self.problem.untried(rows), count, replace=False)
        return self.problem.from_cube(self.random.random((count, rows.shape[1])))


class Tpe:
    """Optuna's default sampler. From a table it gets the untried row that is nearest to its proposal."""

    def __init__(self, problem: Problem, seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
        self.optuna, self.problem, self.seed = optuna, problem, seed
        self.space = {f"x{i}": optuna.distributions.FloatDistribution(*ends) for i, ends in enumerate(problem.box.T)}
        if problem.levels:
            self.space[list(self.space)[-1]] = optuna.distributions.CategoricalDistribution(range(problem.levels))

    def __call__(self, rows: Array, results: Array, count: int) -> Array:
        sampler = self.optuna.samplers.TPESampler(
            seed=1000 * self.seed + len(rows),
            n_startup_trials=0,
            constant_liar=count > 1,
            constraints_func=(lambda trial: trial.user_attrs["bounds"]) if self.problem.bounds else None,
        )
        study = self.optuna.create_study(sampler=sampler)
        for row, (value, *bounds) in zip(rows, results, strict=True):
            study.enqueue_trial(dict(zip(self.space, row, strict=True)), {"bounds": bounds})
            study.tell(study.ask(self.space), value)
        proposed = np.array([list(study.ask(self.space).params.values()) for _ in range(count)], float)
        if not self.problem.table:
            return proposed
        untried = self.problem.untried(rows)
        distances = (((untried[:, None] - proposed) / np.ptp(self.problem.box, axis=0)) ** 2).sum(axis=2)
        return untried[distances.argmin(axis=0)]


class BoTorch:
    """Its default model and log expected improvement, with the settings of its tutorials. A category is one-hot."""

    def __init__(self, problem: Problem, seed: int) -> None:
        import botorch
        import gpytorch
        import torch

        torch.set_num_threads(1)
        torch.manual_seed(seed)
        warnings.simplefilter("ignore")
        self.botorch, self.gpytorch, self.torch, self.problem = botorch, gpytorch, torch, problem

    def __call__(self, rows: Array, results: Array, count: int) -> Array:
        botorch, problem = self.botorch, self.problem
        box = problem.box
        if problem.levels:
            codes = np.eye(problem.levels)
            rows = np.hstack([rows[:, :-1], codes[rows[:, -1].astype(int)]])
            box = np.hstack([box[:, :-1], np.repeat([[0], [1]], problem.levels, axis=1)])
        x, y, box = (self.torch.tensor(values) for values in (rows, -results, box))
        scaling = botorch.models.transforms.Normalize(x.shape[1], bounds=box)
        model = botorch.models.SingleTaskGP(x, y, input_transform=scaling)
        botorch.fit.fit_gpytorch_mll(self.gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model))

        allowed = (y[:, 1:] >= 0).all(dim=1)
        values = model.posterior(x).mean.detach()[:, 0] if problem.noise else y[:, 0]
        best = values[allowed].max() if allowed.any() else values.min()
        if problem.bounds:
            limits = dict.fromkeys(range(1, y.shape[1]), (0.0, None))
            gain = botorch.acquisition.analytic.LogConstrainedExpectedImprovement(model, best, 0, limits)
        elif count > 1:
            gain = botorch.acquisition.qLogExpectedImprovement(model, best)
        else:
            gain = botorch.acquisition.LogExpectedImprovement(model, best)

        effort = {"q": count, "num_restarts": 10, "raw_samples": 512}
        if problem.table:
            found = botorch.optim.optimize_acqf_discrete(gain, count, self.torch.tensor(problem.untried(rows)))
        elif problem.levels:
            first = x.shape[1] - problem.levels
            levels = [dict(enumerate(code, first)) for code in codes]
            coded = botorch.optim.optimize_acqf_mixed(gain, box, fixed_features_list=levels, **effort)[0].numpy()
            return np.column_stack([coded[:, :first], coded[:, first:].argmax(axis=1)])
        else:
            found = botorch.optim.optimize_acqf(gain, box, **effort)
        return found[0].numpy()


class Evinet:
    def __init__(self, problem: Problem, seed: int) -> None:
        import evinet

        warnings.simplefilter("ignore", evinet.EvinetWarning)
        self.suggest, self.problem, self.seed = evinet.suggest, problem, seed

    def __call__(self, rows: Array, results: Array, count: int) -> Array:
        problem = self.problem
        names = [f"x{i}" for i in range(rows.shape[1])]
        measured = ["y", *(f"c{i}" for i in range(len(problem.bounds)))]
        table = pd.DataFrame(np.hstack([rows, results]), columns=names + measured)
        where = {"range": dict(zip(names, map(tuple, problem.box.T), strict=True))}
        if problem.levels:
            table[names[-1]] = table[names[-1]].astype(int).astype("category")
            where["range"][names[-1]] = list(range(problem.levels))
        if problem.table:
            where = {"candidates": pd.DataFrame(problem.untried(rows), columns=names)}
        require = [f"{name}<=0" for name in measured[1:]]
        found = self.suggest(table, "y", "min", count=count, require=require, random_state=self.seed, n_jobs=1, **where)
        return found[names].to_numpy(float)


METHODS = {"random": RandomSearch, "tpe": Tpe, "botorch": BoTorch, "evinet": Evinet}
