"""Evinet's defaults beside scikit-learn's ARD Matérn process, on few runs of test functions.

    python bench/surrogates.py --cache peer.json
    python bench/surrogates.py --functions branin curve --runs 10 --noise 0 --designs 3

A cell is a function, a number of runs for each input and a noise, whose sd is a share of the function's. Its figures
are medians over Latin hypercubes, but for the coverage of 95% intervals, which is a mean. RMSE is measured against the
function itself, over its sd, and coverage against new runs with their noise. CPU time is that of a fit on one thread.
`curve` has 50 outputs and always 40 runs; it gets a process for each output, and stays out of the totals.
"""

import argparse
import itertools
import json
import time
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import gmean, norm, qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.preprocessing import StandardScaler
from surrogate_functions import CURVE, HELD_OUT, MORE_TUNING, TUNING, Array
from threadpoolctl import threadpool_limits

FUNCTIONS = TUNING | HELD_OUT | MORE_TUNING | {"curve": CURVE}
CURVE_RUNS = 40
TEST_ROWS = 1000

# Gives the mean and the ends of the 95% interval at some rows, each with a column for each output.
Predictor = Callable[[Array], tuple[Array, Array, Array]]


@dataclass(frozen=True)
class Design:
    inputs: Array
    targets: Array
    test_inputs: Array
    truth: Array
    test_targets: Array


def make_design(name: str, runs: int, noise: float, number: int) -> Design:
    function = FUNCTIONS[name]
    columns = len(function.ranges)
    generator = np.random.default_rng([zlib.crc32(name.encode()), runs, number])
    inputs = function.inputs(qmc.LatinHypercube(columns, seed=generator).random(runs))
    test_inputs = function.inputs(generator.random((TEST_ROWS, columns)))
    truth = function(test_inputs).reshape(TEST_ROWS, -1)

    def observe(values: Array) -> Array:
        return values + noise * truth.std(axis=0) * generator.normal(size=values.shape)

    return Design(inputs, observe(function(inputs).reshape(runs, -1)), test_inputs, truth, observe(truth))


def fit_process(inputs: Array, targets: Array) -> Predictor:
    """The kernel of accuracy_peers.py."""
    scaler = StandardScaler().fit(inputs)
    matern = kernels.Matern(np.ones(inputs.shape[1]), nu=2.5)
    kernel = kernels.ConstantKernel(1) * matern + kernels.WhiteKernel(0.1, (1e-8, 10))
    models = [GaussianProcessRegressor(kernel, normalize_y=True).fit(scaler.transform(inputs), y) for y in targets.T]

    def predict(rows: Array) -> tuple[Array, Array, Array]:
        answers = [model.predict(scaler.transform(rows), return_std=True) for model in models]
        mean, sd = np.transpose(answers, (1, 2, 0))
        return mean, mean - norm.ppf(0.975) * sd, mean + norm.ppf(0.975) * sd

    return predict


def evinet_fitter() -> Callable[[Array, Array], Predictor]:
    from evinet import EvinetRegressor  # Here, so that other scripts can use the designs without the package.

    def fit(inputs: Array, targets: Array) -> Predictor:
        model = EvinetRegressor(n_jobs=1).fit(inputs, targets.squeeze())
        return lambda rows: tuple(
            part.reshape(len(rows), -1) for part in (model.predict(rows), *model.predict_interval(rows, 0.95))
        )

    return fit


def score(fit: Callable[[Array, Array], Predictor], design: Design) -> list[float]:
    """RMSE, coverage and CPU seconds."""
    start = time.process_time()
    predict = fit(design.inputs, design.targets)
    seconds = time.process_time() - start
    mean, lower, upper = predict(design.test_inputs)
    rmse = np.sqrt(np.mean((mean - design.truth) ** 2) / design.truth.var(axis=0).mean())
    return [rmse, np.mean((lower <= design.test_targets) & (design.test_targets <= upper)), seconds]


def summarise(scores: list[list[float]]) -> Array:
    rmse, coverage, seconds = np.transpose(scores)
    return np.array([np.median(rmse), coverage.mean(), np.median(seconds)])


def print_totals(title: str, cells: dict[str, tuple[Array, Array]]) -> None:
    ours, theirs = np.transpose(list(cells.values()), (1, 2, 0))
    rmse, cpu = ours[0] / theirs[0], ours[2] / theirs[2]
    print(
        f"{title}: RMSE ratio {gmean(rmse):.2f}, worst {rmse.max():.2f} ({list(cells)[rmse.argmax()]}); "
        f"coverage {ours[1].mean():.1%}, least {ours[1].min():.1%} (process {theirs[1].mean():.1%}); "
        f"CPU ratio {gmean(cpu):.2f}, worst {cpu.max():.2f}, in all {ours[2].sum() / theirs[2].sum():.2f}"
    )


def compare(fit: Callable[[Array, Array], Predictor], options: argparse.Namespace) -> None:
    cache = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    totals: dict[str, dict[str, tuple[Array, Array]]] = {}
    print(f"{'Evinet, then the process':<34}{'RMSE':>18}{'ratio':>7}{'coverage':>14}{'CPU seconds':>16}")
    for noise, name in itertools.product(options.noise, options.functions):
        sizes = [CURVE_RUNS] if name == "curve" else [each * len(FUNCTIONS[name].ranges) for each in options.runs]
        for runs in sizes:
            cell = f"{name}, {runs} runs, noise {noise:g}"
            designs = {f"{cell}, design {at}": make_design(name, runs, noise, at) for at in range(options.designs)}
            cache |= {key: score(fit_process, design) for key, design in designs.items() if key not in cache}
            if options.cache:
                options.cache.write_text(json.dumps(cache))
            ours = summarise([score(fit, design) for design in designs.values()])
            theirs = summarise([cache[key] for key in designs])
            print(
                f"{cell:<38}{ours[0]:8.5f}{theirs[0]:8.5f}{ours[0] / theirs[0]:6.2f}"
                f"{ours[1]:8.1%}{theirs[1]:7.1%}{ours[2]:8.3f}{theirs[2]:7.3f}",
                flush=True,
            )
            for part in [] if name == "curve" else ["held out" if name in HELD_OUT else "tuning", "all"]:
                totals.setdefault(f"noise {noise:g}, {part}", {})[cell] = ours, theirs
    for title, cells in sorted(totals.items()):
        print_totals(title, cells)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--functions", nargs="+", choices=FUNCTIONS, default=[*TUNING, *HELD_OUT, "curve"])
    parser.add_argument("--runs", nargs="+", type=int, default=[5, 10, 20], help="for each input")
    parser.add_argument("--noise", nargs="+", type=float, default=[0, 0.05])
    parser.add_argument("--designs", type=int, default=10)
    parser.add_argument("--cache", type=Path, help="a file that keeps the process's results, its times too")
    return parser.parse_args()


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        compare(evinet_fitter(), parse_options())
