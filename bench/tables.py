"""Evinet beside default CatBoost on sixteen real tables with categories, gaps and skew, on one thread each.

    python bench/tables.py --seeds 3 --evinet="" --evinet="--preset fast"

A score is the RMSE, or the log loss for classes, as a mean over the folds that index.csv names and over the seeds. CPU
time covers reading or copying the rows, fitting and predicting. `peer` is the least score of CatBoost and of the other
peers in baselines.csv, if there is one. Naval is left out of the geometric means over CatBoost's, where it would hide
everything else. `alone` is the best small network's score over the committee's.
"""

import argparse
import os
import shlex
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import catboost
import numpy as np
import pandas as pd
from accuracy_program import Evinet
from accuracy_sets import DEFAULT_FOLDER, LEAST_PROBABILITY, DataSet, load_tables

CATBOOST = "catboost"
APART = "naval"


@dataclass(frozen=True)
class Job:
    method: str
    program: Path
    data: DataSet
    fold: int
    seed: int

    def result(self) -> dict[str, float | str]:
        if self.method == CATBOOST:
            scores = run_catboost(self.data, self.fold, self.seed)
        else:
            options = (*shlex.split(self.method)[1:], "--seed", str(self.seed))
            scores = Evinet(self.program, options).run(self.data, self.fold)
        score = "log_loss" if self.data.kind == "classes" else "rmse"
        return {
            "table": self.data.name,
            "kind": self.data.kind,
            "method": self.method,
            "score": scores[score],
            "alone": scores.get(f"best_{score}", np.nan),
            "weights": scores.get("weights", np.nan),
            "alone_coverage": scores.get("best_coverage", np.nan),
            "coverage": scores.get("coverage", np.nan),
            "cpu": scores["cpu_seconds"],
        }


def run_catboost(data: DataSet, fold: int, seed: int) -> dict[str, float]:
    inputs = pd.read_csv(data.path).drop(columns=data.target)
    words = list(inputs.select_dtypes(exclude="number"))
    inputs[words] = inputs[words].fillna("missing").astype(str)
    training, test = data.training_rows(fold), data.tests[fold]
    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"thread_count": 1, "random_seed": seed, "verbose": 0, "cat_features": words, "train_dir": folder}
        if len(np.unique(data.targets)) > 2 and data.kind == "classes":
            settings["one_hot_max_size"] = 255  # Its statistics of categories take minutes with many classes.
        kind = catboost.CatBoostClassifier if data.kind == "classes" else catboost.CatBoostRegressor
        model = kind(**settings).fit(inputs.iloc[training], data.targets[training])
    truth = data.targets[test]
    if data.kind == "classes":
        chances = model.predict_proba(inputs.iloc[test], thread_count=1)
        right = (chances * (model.classes_ == truth[:, None])).sum(axis=1)
        scores = {"log_loss": -np.log(right.clip(LEAST_PROBABILITY)).mean()}
    else:
        scores = {"rmse": np.sqrt(np.mean((model.predict(inputs.iloc[test], thread_count=1) - truth) ** 2))}
    return scores | {"cpu_seconds": time.process_time() - start}


def print_ratios(runs: pd.DataFrame, baselines: Path) -> None:
    means = runs.groupby(["method", "kind", "table"]).mean()
    rival = means.loc[CATBOOST]
    peer = rival["score"]
    if baselines.exists():
        others = pd.read_csv(baselines).query("not method.str.match('evinet|catboost$')")
        least = others["rmse"].fillna(others["log_loss"]).groupby(others["table"]).min()
        peer = peer.clip(upper=least[rival.index.get_level_values("table")].to_numpy())
    print(CATBOOST, rival[["score", "cpu"]].to_string(float_format="{:.4g}".format), sep="\n", end="\n\n")
    for method in runs["method"].unique():
        if method == CATBOOST:
            continue
        own = means.loc[method]
        own = own.assign(ratio=own["score"] / rival["score"], over_peer=own["score"] / peer)
        own = own.assign(cpu_ratio=own["cpu"] / rival["cpu"], alone=own["alone"] / own["score"])
        print(method, own.to_string(float_format="{:.4g}".format, na_rep=""), sep="\n")
        logs = np.log(own[["ratio", "cpu_ratio"]].drop(APART, level="table", errors="ignore"))
        by_kind = ", ".join(
            f"{kind} {ratio:.3f}" for kind, ratio in np.exp(logs["ratio"].groupby("kind").mean()).items()
        )
        print(f"Geometric means over CatBoost's: {by_kind}, CPU time {np.exp(logs['cpu_ratio'].mean()):.2f}")
        alone = np.exp(np.log(own["alone"]).groupby("kind").mean())
        print("The best network over the committee:", *(f"{kind} {ratio:.3f}" for kind, ratio in alone.items()), "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="all, unless given")
    parser.add_argument("--evinet", action="append", metavar="OPTIONS", help="a variant; repeat for more")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="fits run at once")
    parser.add_argument("--program", type=Path, default=os.environ.get("EVINET_BIN", "build/evinet"))
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER / "tables")
    parser.add_argument("--out", type=Path, help="a CSV file for every fit's scores")
    args = parser.parse_args()
    jobs = [
        Job(method, args.program.resolve(), data, fold, seed)
        for data in load_tables(args.data)
        if data.name in (args.tables or [data.name])
        for method in [CATBOOST, *(f"evinet {options}".strip() for options in args.evinet or [""])]
        for fold in range(len(data.tests))
        for seed in range(args.seeds)
    ]
    with ProcessPoolExecutor(args.jobs) as pool:
        runs = pd.DataFrame(pool.map(Job.result, jobs))
    if args.out:
        runs.to_csv(args.out, index=False)
    print_ratios(runs, args.data / "baselines.csv")


if __name__ == "__main__":
    main()
