"""How the error and the cost of a default fit grow with rows, levels, classes and targets, on one thread.

    python bench/long_tables.py

The rows are of a rough function of eight inputs with noise of sd 0.1, beside scikit-learn's histogram boosting at its
defaults and with 1,000 rounds. The largest table of each kind is also given a time limit, and interrupted.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measuring import run
from sklearn.ensemble import HistGradientBoostingRegressor

LIMIT = 3


def rough(rows: int, random: np.random.Generator) -> pd.DataFrame:
    a, b, c, d, e, f, g, _ = inputs = random.uniform(-1, 1, (8, rows))
    y = np.sin(5 * a * b) + (c > 0.3) + np.abs(d - e) + np.sin(9 * f) * g + 0.1 * random.normal(size=rows)
    return pd.DataFrame(inputs.T).add_prefix("x").assign(y=y)


def levels(count: int, random: np.random.Generator) -> pd.DataFrame:
    level = random.integers(0, count, 9000)
    y = np.random.default_rng(0).normal(size=count)[level] + 0.1 * random.normal(size=len(level))
    return pd.DataFrame({"kind": [f"k{k}" for k in level], "x": random.normal(size=len(level)), "y": y})


def classes(count: int, random: np.random.Generator) -> pd.DataFrame:
    label = random.integers(0, count, 2000)
    inputs = np.random.default_rng(0).normal(size=(count, 8))[label] + 0.5 * random.normal(size=(len(label), 8))
    return pd.DataFrame(inputs).add_prefix("x").assign(y=[f"c{k}" for k in label])


def targets(count: int, random: np.random.Generator) -> pd.DataFrame:
    inputs = random.normal(size=(300, 6))
    values = np.tanh(inputs @ np.random.default_rng(0).normal(size=(6, count))) + 0.1 * random.normal(size=(300, count))
    return pd.DataFrame(inputs).add_prefix("x").join(pd.DataFrame(values).add_prefix("y"))


KINDS: dict[str, tuple[Callable[[int, np.random.Generator], pd.DataFrame], list[int]]] = {
    "rows": (rough, [2000, 20_000, 200_000]),
    "levels": (levels, [9, 90, 900]),
    "classes": (classes, [2, 20, 200]),
    "targets": (targets, [5, 50, 500]),
}


def seconds_to_obey(command: list[str], moment: float) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(moment)
        process.send_signal(signal.SIGINT)
        start = time.monotonic()
    return time.monotonic() - start


def measure(program: str, kind: str, size: int, folder: Path) -> dict[str, Any]:
    make, sizes = KINDS[kind]
    training, test = (
        make(size, np.random.default_rng(1)),
        make(5000 if kind == "rows" else size, np.random.default_rng(2)),
    )
    training.to_csv(folder / "training.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    model = str(folder / "model.json")
    fit = [program, "fit", str(folder / "training.csv"), "--target", ",".join(training.filter(regex="^y"))]
    fit += ["--threads", "1", "--quiet", "--out", model]
    whole = run(fit)
    result: dict[str, Any] = {"kind": kind, "size": size, "seconds": whole.seconds, "peak_mb": whole.peak_megabytes}
    result["model_mb"] = Path(model).stat().st_size / 1e6
    scores = json.loads(subprocess.check_output([program, "evaluate", model, folder / "test.csv", "--json", "--quiet"]))
    result |= {name: scores[name] for name in ["rmse", "coverage", "log_loss"] if name in scores}
    for rounds in [100, 1000] if kind == "rows" else []:
        peer = HistGradientBoostingRegressor(max_iter=rounds, random_state=0).fit(
            training.drop(columns="y"), training.y
        )
        result[f"boosting_{rounds}"] = np.sqrt(np.mean((peer.predict(test.drop(columns="y")) - test.y) ** 2))
    if size == sizes[-1]:
        result["past_limit"] = run([*fit, "--time-limit", str(LIMIT)]).seconds - LIMIT
        result["past_interrupt"] = max(seconds_to_obey(fit, share * whole.seconds) for share in (0.1, 0.5))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(args.program, kind, size, Path(folder)) for kind in args.kinds for size in KINDS[kind][1]]
    print(pd.DataFrame(results).to_string(index=False, float_format="{:.3g}".format, na_rep=""))


if __name__ == "__main__":
    main()
