"""Campaigns of experiments by `suggest`, beside random search, Optuna's TPE and BoTorch, on one thread each.

    python bench/campaigns.py --results campaigns.csv
    python bench/campaigns.py --problems branin hartmann6 --batch 4 --results campaigns.csv

It prints the median regret at the end of a campaign, and the mean CPU seconds of choosing its runs. A campaign that
the results file already holds is not run again, so methods can be run apart, each in an environment that has it.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
import pandas as pd
from campaign_methods import METHODS
from campaign_problems import PROBLEMS, REPORTED, Problem
from threadpoolctl import threadpool_limits

KEY = ["seed", "problem", "batch", "method"]


def campaign(problem: Problem, method: str, batch: int, seed: int) -> tuple[float, float]:
    random = problem.generator(seed)
    rows = problem.first_design(random)
    noise = problem.noise * random.normal(size=(problem.runs, 1))
    choose = METHODS[method](problem, seed)
    seconds = 0.0
    while len(rows) < problem.runs:
        results = problem.truth(rows) + noise[: len(rows)]
        start = time.process_time()
        more = choose(rows, results, min(batch, problem.runs - len(rows)))
        seconds += time.process_time() - start
        rows = np.vstack([rows, more])
    return problem.regret(rows), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=[problem.name for problem in REPORTED])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--results", type=Path, required=True, help="a CSV file, to which each campaign is added")
    args = parser.parse_args()
    if not args.results.exists():
        args.results.write_text(",".join([*KEY, "regret", "cpu"]) + "\n")
    done = set(pd.read_csv(args.results)[KEY].itertuples(index=False, name=None))
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    for key in itertools.product(seeds, args.problems, [args.batch], args.methods):
        if key in done:
            continue
        seed, name, batch, method = key
        with threadpool_limits(1):
            outcome = campaign(PROBLEMS[name], method, batch, seed)
        with args.results.open("a") as results:
            print(*key, *outcome, sep=",", file=results)

    runs = pd.read_csv(args.results)
    runs = runs[runs.seed.isin(seeds) & runs.problem.isin(args.problems)]
    for column, average in [("regret", "median"), ("cpu", "mean")]:
        table = runs.pivot_table(column, ["batch", "problem"], "method", average, sort=False)
        print(f"\n{average} {column}", table.to_string(float_format="{:.3g}".format), sep="\n")


if __name__ == "__main__":
    main()
