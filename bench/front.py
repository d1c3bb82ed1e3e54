"""Test error against size: Evinet's front at three populations, beside small networks and trees from scikit-learn.

    python bench/front.py --jobs 2 --out front.csv --plot docs/front.png

Each method's score at a size is the test RMSE, averaged over splits, of its best model of at most so many numbers.
Evinet runs `--size`. The peers choose theirs by three-fold cross-validation on the training rows:

- Networks: a linear model, and MLPRegressor by L-BFGS on standardised columns. The grid has the widest shapes of one
  and of two hidden layers for each size, tanh and ReLU, and three penalties.
- Trees: every number of leaves, grown best first, or pruned by cost and complexity. A tree's size is its thresholds and
  leaf values; the columns that it splits on are not counted.

Runs that `--out` already holds are not repeated.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy_sets import DEFAULT_FOLDER, DataSet, load, load_tables
from matplotlib.figure import Figure
from measuring import children_cpu_seconds
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

SIZES = [10, 15, 20, 30, 50, 80, 120, 200]
NETWORKS = "scikit-learn networks"
TREES = "scikit-learn trees"
#: Each table has 230 test rows or more.
SPLITS: dict[str, Sequence[int]] = {
    "yacht": range(5, 14),
    "energy": [5, 6, 7],
    "concrete": [5, 6, 7],
    "airfoil": [0, 1, 2],
}


def dense_weights(inputs: int, hidden: tuple[int, ...]) -> int:
    return sum((source + 1) * units for source, units in pairwise([inputs, *hidden, 1]))


def networks(inputs: int) -> list[tuple[int, Any]]:
    families = [[(units,) for units in range(1, 40)], [(units, (units + 1) // 2) for units in range(1, 20)]]
    fitting = ([shape for shape in family if dense_weights(inputs, shape) <= n] for family in families for n in SIZES)
    shapes = sorted({shapes[-1] for shapes in fitting if shapes})
    models: list[tuple[int, Any]] = [(inputs + 1, LinearRegression())]
    for shape, activation, alpha in product(shapes, ["tanh", "relu"], [1e-3, 3e-2, 1]):
        network = MLPRegressor(
            hidden_layer_sizes=shape,
            activation=activation,
            solver="lbfgs",
            alpha=alpha,
            max_iter=1000,
            tol=1e-7,
            random_state=0,
        )
        scaled = TransformedTargetRegressor(make_pipeline(StandardScaler(), network), transformer=StandardScaler())
        models.append((dense_weights(inputs, shape), scaled))
    return models


def trees(x: pd.DataFrame, y: pd.Series) -> list[tuple[int, Any]]:
    grown = [DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0) for leaves in range(2, SIZES[-1] // 2 + 1)]
    alphas = DecisionTreeRegressor(random_state=0).cost_complexity_pruning_path(x, y).ccp_alphas[-SIZES[-1] // 2 :]
    pruned = [DecisionTreeRegressor(ccp_alpha=max(alpha, 0), random_state=0) for alpha in alphas]
    return [(tree.fit(x, y).tree_.node_count, tree) for tree in grown + pruned]


@dataclass(frozen=True)
class Job:
    method: str  #: A peer, or Evinet's population.
    program: Path
    data: DataSet
    split: int

    def results(self) -> list[dict[str, Any]]:
        table = pd.read_csv(self.data.path)
        training, test = table.iloc[self.data.training_rows(self.split)], table.iloc[self.data.tests[self.split]]
        before = time.process_time() + children_cpu_seconds()
        scores = self.peer(training, test) if self.method in (NETWORKS, TREES) else self.evinet(training, test)
        cpu = time.process_time() + children_cpu_seconds() - before
        run = {"table": self.data.name, "method": self.method, "split": self.split, "cpu": cpu}
        return [run | {"size": size, "rmse": score} for size, score in zip(SIZES, scores, strict=True)]

    def peer(self, training: pd.DataFrame, test: pd.DataFrame) -> list[float]:
        target = self.data.target
        x, y = training.drop(columns=target), training[target]
        folds = KFold(3, shuffle=True, random_state=0)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            models = networks(x.shape[1]) if self.method == NETWORKS else trees(x, y)
            merits = [
                cross_val_score(own, x, y, cv=folds, scoring="neg_mean_squared_error").mean() for _, own in models
            ]
            chosen = [np.argmax(np.where([size <= most for size, _ in models], merits, -np.inf)) for most in SIZES]
            errors = [models[index][1].fit(x, y).predict(test[x.columns]) - test[target] for index in chosen]
        return [float(np.sqrt(np.mean(error**2))) for error in errors]

    def evinet(self, training: pd.DataFrame, test: pd.DataFrame) -> list[float]:
        with tempfile.TemporaryDirectory() as folder:
            training.to_csv(f"{folder}/training.csv", index=False)
            test.to_csv(f"{folder}/test.csv", index=False)

            def call(*arguments: str) -> Any:
                line = [str(self.program), *arguments, "--threads", "1", "--json", "--quiet"]
                return json.loads(subprocess.check_output(line, cwd=folder))

            call(
                "fit", "training.csv", "--target", self.data.target, "--population", self.method, "--out", "model.json"
            )
            return [call("evaluate", "model.json", "test.csv", "--size", str(size))["rmse"] for size in SIZES]


def plot(means: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    axes = figure.subplots(2, 2)
    for axis, table in zip(axes.flat, SPLITS, strict=True):
        for method, scores in means.loc[table].iterrows():
            if method in (NETWORKS, TREES):
                axis.loglog(SIZES, scores, "s--" if method == NETWORKS else "^:", color="0.4", label=method)
            else:
                axis.loglog(SIZES, scores, "o-", label=f"Evinet, population {int(method):,}")
        axis.set(title=table, xlabel="Weights, at most", ylabel="Test RMSE")
        axis.set_xticks(SIZES, map(str, SIZES))
        axis.set_xticks([], minor=True)
        axis.yaxis.set_major_formatter("{x:g}")
        axis.yaxis.set_minor_formatter("{x:g}")
    figure.legend(*axes.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", default=["24", "256", "2048", NETWORKS, TREES])
    parser.add_argument("--jobs", type=int, default=1, help="fits run at once")
    parser.add_argument("--program", type=Path, default=os.environ.get("EVINET_BIN", "build/evinet"))
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--out", type=Path, required=True, help="a CSV file for every score")
    parser.add_argument("--plot", type=Path, help="a PNG file")
    args = parser.parse_args()
    tables = {data.name: data for data in load_tables(args.data / "tables")}
    runs = pd.read_csv(args.out, dtype={"method": str}).to_dict("records") if args.out.exists() else []
    done = {(run["table"], run["method"], run["split"]) for run in runs}
    jobs = [
        Job(method, args.program.resolve(), tables.get(name) or load(args.data, name), split)
        for method in args.methods
        for name, splits in SPLITS.items()
        for split in splits
        if (name, method, split) not in done
    ]
    with ProcessPoolExecutor(args.jobs) as pool:
        for results in pool.map(Job.results, jobs):
            runs += results
            pd.DataFrame(runs).to_csv(args.out, index=False)

    frame = pd.DataFrame(runs)
    means = frame.pivot_table("rmse", ["table", "method"], "size").reindex(args.methods, level="method")
    print(means.to_string(float_format="{:.3g}".format))
    print("\nGeometric means over the first method's")
    logs = np.log(means).groupby("method").mean()
    print(np.exp(logs - logs.loc[args.methods[0]]).to_string(float_format="{:.2f}".format))
    print("\nCPU seconds a split", frame.pivot_table("cpu", "method", "table").round(1), sep="\n")
    if args.plot:
        plot(means, args.plot)


if __name__ == "__main__":
    main()
