"""An Optuna sampler that chooses each trial with `evinet.suggest`.

>>> study = optuna.create_study(sampler=EvinetSampler(seed=0))  # doctest: +SKIP
"""

import math
import warnings
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import intersection_search_space
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from ._core import InputError
from ._messages import EvinetWarning
from ._suggest import suggest

#: A trial's `params` fill in only as its objective asks for them.
_PLANNED = "evinet:planned"
#: Of whole numbers on a logarithmic scale.
_MOST_LISTED = 1000
#: A larger result stands for an infinite one.
_LARGEST = 1e50


class _Axis:
    """A parameter as a column of numbers or levels."""

    def __init__(self, distribution: BaseDistribution) -> None:
        self.distribution = distribution
        self.log = bool(getattr(distribution, "log", False))

    def range(self) -> Any:
        own = self.distribution
        if isinstance(own, CategoricalDistribution):
            return [f"choice {index}" for index in range(len(own.choices))]
        assert isinstance(own, FloatDistribution | IntDistribution)
        if not self.log:
            return (own.low, own.high, own.step) if own.step else (own.low, own.high)
        if isinstance(own, IntDistribution):
            return [math.log(value) for value in np.unique(np.geomspace(own.low, own.high, _MOST_LISTED).round())]
        return (math.log(own.low), math.log(own.high))

    def cell(self, internal: float) -> float | str:
        if isinstance(self.distribution, CategoricalDistribution):
            return f"choice {int(internal)}"
        return math.log(internal) if self.log else internal

    def internal(self, cell: Any) -> float:
        own = self.distribution
        if isinstance(own, CategoricalDistribution):
            return float(cell.split()[-1])
        assert isinstance(own, FloatDistribution | IntDistribution)
        value = min(max(math.exp(cell) if self.log else float(cell), own.low), own.high)
        return round(value) if isinstance(own, IntDistribution) else value


def _finite(values: list[float], worst: float) -> list[float]:
    """An infinite result counts as the most extreme finite one, and a failure, which is None, as the worst."""
    array = np.array([worst if value is None else value for value in values])
    finite = array[np.abs(array) < _LARGEST]
    return list(array.clip(finite.min(), finite.max()) if finite.size else np.where(np.isnan(array), np.nan, 0))


class EvinetSampler(BaseSampler):
    """For objectives that take a second or more, over tens or hundreds of trials.

    It handles floats, whole numbers, steps, logarithmic scales and categories, several objectives, and trials that run
    side by side. A trial that fails or is pruned counts as the worst so far. Trials are random until one has
    completed, as is any parameter that only some trials have.

    It meets the constraints that the objective gives to `trial.set_constraint`. Keywords besides `seed` are those of
    `EvinetRegressor`.
    """

    def __init__(self, *, seed: int | None = None, **parameters: Any) -> None:
        self._random = np.random.RandomState(seed)
        self._independent = RandomSampler(seed)
        self._parameters = parameters

    def reseed_rng(self) -> None:
        self._random = np.random.RandomState()
        self._independent.reseed_rng()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        shared = intersection_search_space(study.get_trials(deepcopy=False))
        return {name: distribution for name, distribution in shared.items() if not distribution.single()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        # Columns are named by their places, so that a parameter's name can be anything.
        axes = {f"x{index}": _Axis(own) for index, own in enumerate(search_space.values())}
        points = [(other, _point(other, search_space)) for other in study.get_trials(deepcopy=False)]
        trials = [other for other, point in points if point and other.number != trial.number]
        rows = [point for other, point in points if point and other.number != trial.number]
        table: dict[str, list[Any]] = {
            name: [axis.cell(row[index]) for row in rows] for index, (name, axis) in enumerate(axes.items())
        }
        goals = ["max" if direction == StudyDirection.MAXIMIZE else "min" for direction in study.directions]
        for index, goal in enumerate(goals):
            results = [_result(other, index) for other in trials]
            table[f"y{index}"] = _finite(results, -math.inf if goal == "max" else math.inf)
        bounds = sorted({key for other in trials for key in other.constraints})
        for index, key in enumerate(bounds):
            table[f"c{index}"] = _finite([other.constraints.get(key, math.nan) for other in trials], math.inf)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", EvinetWarning)
                found = suggest(
                    table,
                    [f"y{index}" for index in range(len(goals))],
                    goals,
                    range={name: axis.range() for name, axis in axes.items()},
                    require=[f"c{index} <= 0" for index in range(len(bounds))],
                    **{"random_state": self._random, **self._parameters},
                )
        except InputError as error:
            if error.option != "count":
                raise
            return {}  # Every possible trial has been made, so any may be repeated.
        planned = {
            name: axis.internal(found[column][0])
            for name, (column, axis) in zip(search_space, axes.items(), strict=True)
        }
        study._storage.set_trial_system_attr(trial._trial_id, _PLANNED, planned)
        return {name: search_space[name].to_external_repr(value) for name, value in planned.items()}


def _point(trial: FrozenTrial, space: dict[str, BaseDistribution]) -> list[float]:
    """A trial's parameters in Optuna's internal form. Empty unless it has them all."""
    known = dict(trial.system_attrs.get(_PLANNED, {}))
    for name, value in trial.params.items():
        known[name] = trial.distributions[name].to_internal_repr(value)
    return [known[name] for name in space] if known.keys() >= space.keys() else []


def _result(trial: FrozenTrial, index: int) -> Any:
    """NaN while it runs, and None if it came to nothing."""
    if trial.state == TrialState.COMPLETE:
        return trial.values[index]
    return None if trial.state.is_finished() else math.nan
