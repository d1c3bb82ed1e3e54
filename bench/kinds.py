"""Means and intervals on generated problems of each kind of target, and on rows that come in groups.

    python bench/kinds.py [--seeds 5] [--only poisson subjects]

Options are the defaults, with --exposure or --group where the table has such a column. Each figure is a mean over
seeds, on 4,000 new rows. bias is the mean prediction less the true mean, in standard errors of the training rows' mean;
worst is the largest of any seed. error is the RMS error of the mean over the noise's sd. For groups, a ratio is
Evinet's RMSE over that of a mixed model of the true form. The real tables are read from $EVINET_SHARED/data/tables.
"""

import argparse
import io
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from accuracy_sets import DEFAULT_FOLDER
from kind_problems import GROUPED, PROBLEMS, Grouped, Problem
from scipy.stats import nbinom

TEST_ROWS = 4000
TABLES = {"visits": "visits", "insurance": "charges"}
Scores = dict[str, Any]


@dataclass(frozen=True)
class Evinet:
    program: Path
    model: Path

    def call(self, table: pd.DataFrame, *arguments: str | Path) -> str:
        command = [self.program, *arguments, "-", "--threads", "1", "--quiet"]
        return subprocess.run(
            command, input=table.to_csv(index=False), stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def fit(self, table: pd.DataFrame, *options: str) -> Scores:
        summary = json.loads(self.call(table, "fit", "--target", "y", "--json", "--out", self.model, *options))
        return {"kind": summary["target_kinds"][0], "seconds": summary["seconds"]}

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.call(table, "predict", self.model)))


def rms(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def coverage(test: pd.DataFrame, predicted: pd.DataFrame) -> float:
    return float(np.mean((predicted.y_lower <= test.y + 1e-12) & (test.y - 1e-12 <= predicted.y_upper)))


def score_kind(evinet: Evinet, problem: Problem, seed: int) -> Scores:
    random = np.random.default_rng(seed)
    train, _ = problem.sample(random, problem.rows)
    test, mean = problem.sample(random, TEST_ROWS)
    fit = evinet.fit(problem.censored(train), *(["--exposure", "n"] if problem.exposure else []))
    predicted = evinet.predict(test)
    noise = rms(test.y - mean)
    return fit | {
        "bias": np.mean(predicted.y_mean - mean) / noise * np.sqrt(problem.rows),
        "error": rms(predicted.y_mean - mean) / noise,
        "coverage": coverage(test, predicted),
        "impossible": np.mean((predicted.y_lower < problem.bounds[0]) | (predicted.y_upper > problem.bounds[1])),
    }


def score_groups(evinet: Evinet, problem: Grouped, seed: int) -> Scores:
    random = np.random.default_rng(seed)
    train, errors = problem.sample(random, problem.groups, problem.readings)
    fit = evinet.fit(train, *(["--group", "id"] if problem.named else ["--ignore", "id"]))

    def terms(table: pd.DataFrame) -> Any:
        return sm.add_constant(np.column_stack(problem.form(table)))

    mixed = sm.MixedLM(train.y, terms(train), train.id).fit(method="powell")
    new = problem.sample(random, TEST_ROWS, 1)[0].assign(id=0)
    predicted = evinet.predict(new)
    scores = fit | {
        "new_ratio": rms(predicted.y_mean - new.y) / rms(terms(new) @ mixed.fe_params - new.y),
        "new_coverage": coverage(new, predicted),
    }
    if not problem.named:
        return scores
    rows = random.integers(len(train), size=TEST_ROWS)
    known = train.iloc[rows].reset_index(drop=True).assign(b=random.uniform(-1, 1, TEST_ROWS))
    known["y"] = random.normal(problem.mean(known) + errors[rows], problem.within)
    effects = known.id.map({group: effect.iloc[0] for group, effect in mixed.random_effects.items()})
    predicted = evinet.predict(known)
    return scores | {
        "known_ratio": rms(predicted.y_mean - known.y) / rms(terms(known) @ mixed.fe_params + effects - known.y),
        "known_coverage": coverage(known, predicted),
    }


def score_table(evinet: Evinet, name: str, fold: int) -> Scores:
    table = pd.read_csv(DEFAULT_FOLDER / "tables" / f"{name}.csv").rename(columns={TABLES[name]: "y"})
    held = pd.read_csv(DEFAULT_FOLDER / "tables" / f"{name}.folds.csv").fold == fold
    train, test = table[~held], table[held].reset_index(drop=True)
    fit = evinet.fit(train)
    predicted = evinet.predict(test)
    inputs = sm.add_constant(pd.get_dummies(table.drop(columns="y"), drop_first=True).astype(float)).to_numpy()
    scores = fit | {
        "mean_ratio": predicted.y_mean.mean() / test.y.mean(),
        "rmse": rms(predicted.y_mean - test.y),
        "linear_rmse": rms(sm.OLS(train.y, inputs[~held]).fit().predict(inputs[held]) - test.y),
        "coverage": coverage(test, predicted),
        "log_likelihood": predicted.y_log_density.mean(),
    }
    if name == "visits":
        peer = sm.NegativeBinomial(train.y.to_numpy(), inputs[~held]).fit(method="bfgs", maxiter=1000, disp=False)
        size = 1 / peer.params[-1]
        scores["negative_binomial"] = nbinom.logpmf(test.y, size, size / (size + peer.predict(inputs[held]))).mean()
    return scores


def show(results: dict[str, list[Scores]]) -> None:
    rows = {}
    for name, runs in results.items():
        frame = pd.DataFrame(runs)
        rows[name] = {"kind": "/".join(sorted(set(frame.kind)))} | dict(frame.drop(columns="kind").mean())
        if "bias" in frame:
            rows[name]["worst"] = frame.bias.abs().max()
    if rows:
        print(
            pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.3f}".format), end="\n\n", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=Path, default=Path("build/evinet"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100, help="defaults were chosen on seeds below 10")
    parser.add_argument(
        "--only", nargs="+", choices=[*PROBLEMS, *GROUPED, *TABLES], default=[*PROBLEMS, *GROUPED, *TABLES]
    )
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    with tempfile.TemporaryDirectory() as folder:
        evinet = Evinet(given.program, Path(folder) / "model.json")
        show({n: [score_kind(evinet, PROBLEMS[n], seed) for seed in seeds] for n in given.only if n in PROBLEMS})
        show({n: [score_groups(evinet, GROUPED[n], seed) for seed in seeds] for n in given.only if n in GROUPED})
        show({n: [score_table(evinet, n, fold) for fold in range(3)] for n in given.only if n in TABLES})


if __name__ == "__main__":
    main()
