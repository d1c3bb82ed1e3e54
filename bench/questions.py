"""How right `explain` and `invert` are, and how long one suggestion takes, on one thread.

    PYTHONPATH=build/python python bench/questions.py

Sobol indices come from Latin hypercubes without noise. The error is the largest of a design's main and total indices,
and the coverage is over all of them; the true ones come from a million runs. Each calibration is fitted to standards,
and then inverted for 200 new readings of inputs in the middle nine tenths of their range.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from surrogate_functions import HELD_OUT, TUNING, Array, Function

from evinet import EvinetRegressor, EvinetWarning, suggest

FUNCTIONS = TUNING | HELD_OUT
EXPLAINED = {"ishigami": 100, "borehole": 80, "piston": 70, "friedman": 80}
#: The formula, its range and number of standards, and the noise's sd given the response.
CURVES = {
    "line": (lambda x: 2 + 3 * x, (0, 10), 12, lambda y: 0.5),
    "saturating": (lambda x: 10 * x / (4 + x), (0, 10), 30, lambda y: 0.05),
    "logistic": (lambda x: 0.1 + 2 / (1 + np.exp(5 - x)), (1, 9), 48, lambda y: 0.02),
    "growing noise": (lambda x: 5 * x**0.8, (1, 50), 120, lambda y: 0.03 * y),
}


def true_indices(function: Function) -> Array:
    """Main and total, by input."""
    spans = [stats.uniform(low, high - low) for low, high in function.ranges]
    found = stats.sobol_indices(func=lambda x: function(x.T), n=2**17, dists=spans, rng=0)
    return np.array([found.first_order, found.total_order])


def explain_scores(name: str, seeds: range) -> dict[str, float]:
    function = FUNCTIONS[name]
    truth = true_indices(function)
    errors, covered, widths, seconds = [], [], [], []
    for seed in seeds:
        inputs = function.inputs(stats.qmc.LatinHypercube(len(function.ranges), seed=seed).random(EXPLAINED[name]))
        model = EvinetRegressor(n_jobs=1).fit(inputs, function(inputs))
        start = time.process_time()
        found = model.explain(dict(enumerate(function.ranges)))["targets"][0]["inputs"]
        seconds.append(time.process_time() - start)
        value, lower, upper = (
            np.array([[found[f"x{i}"][kind + end] for i in range(inputs.shape[1])] for kind in ("main", "total")])
            for end in ("", "_lower", "_upper")
        )
        errors.append(np.abs(value - truth).max())
        covered.append(np.mean((lower - 1e-4 <= truth) & (truth <= upper + 1e-4)))
        widths.append((upper - lower).max())
    return {
        "median error": np.median(errors),
        "worst": max(errors),
        "coverage": np.mean(covered),
        "widest interval": np.median(widths),
        "cpu": np.median(seconds),
    }


def invert_scores(name: str, seeds: range) -> dict[str, float]:
    formula, (low, high), standards, noise = CURVES[name]
    covered, flagged = [], []
    for seed in seeds:
        random = np.random.default_rng(seed)
        margin = (high - low) / 20
        x = np.concatenate([np.linspace(low, high, standards), random.uniform(low + margin, high - margin, 200)])
        y = formula(x) + noise(formula(x)) * random.normal(size=len(x))
        found = EvinetRegressor(n_jobs=1).fit(x[:standards, None], y[:standards]).invert(y[standards:])
        covered.append(np.mean((found["x0_lower"] <= x[standards:]) & (x[standards:] <= found["x0_upper"])))
        flagged.append(np.mean(found["x0_flag"] != ""))
    return {"coverage": np.mean(covered), "flagged": np.mean(flagged)}


def seconds_to_suggest(seed: int) -> float:
    inputs = np.random.default_rng(seed).random((100, 6))
    table = pd.DataFrame(inputs).add_prefix("x").assign(y=FUNCTIONS["hartmann6"](inputs))
    start = time.process_time()
    suggest(table, "y", "min", n_jobs=1)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    warnings.simplefilter("ignore", EvinetWarning)
    for names, score in [(EXPLAINED, explain_scores), (CURVES, invert_scores)]:
        print(pd.DataFrame({name: score(name, seeds) for name in names}).T.round(4), end="\n\n", flush=True)
    seconds = [seconds_to_suggest(seed) for seed in seeds]
    print(f"A suggestion from 100 rows of 6 inputs: median {np.median(seconds):.3f} CPU s, most {max(seconds):.3f}")


if __name__ == "__main__":
    main()
