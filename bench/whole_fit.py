"""How much of a whole `evinet fit` is spent in the back end, and what a second thread gains.

    python bench/whole_fit.py [--sets yacht concrete] [options for evinet fit]

Times are those of the fit, without reading the table and writing the model. Each round fits on one thread and then on
two, and the medians over the rounds are shown.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np
from accuracy_sets import DEFAULT_FOLDER, DataSet, load
from measuring import run


def fit(program: str, data: DataSet, threads: int, options: list[str]) -> tuple[float, float, float]:
    """Seconds, the back end's share of them, and peak megabytes."""
    task = "classification" if data.kind == "classes" else "regression"
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["--target", data.target, "--task", task, "--threads", str(threads), "--json", "--quiet"]
        result = run([program, "fit", str(data.path), "--out", str(Path(folder) / "model.json"), *arguments, *options])
    summary = json.loads(result.output)
    return summary["seconds"], summary["backend_seconds"] / summary["seconds"], result.peak_megabytes


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    parser.add_argument("--sets", nargs="+", default=["yacht", "energy", "concrete", "ionosphere", "glass"])
    parser.add_argument("--rounds", type=int, default=5)
    args, options = parser.parse_known_args()
    print(f"{'':<12}{'seconds':>16}{'in the back end':>20}\n{'threads':<12}{1:>8}{2:>8}{1:>12}{2:>8}   gain  peak MB")
    for name in args.sets:
        data = load(DEFAULT_FOLDER, name)
        rounds = [[fit(args.program, data, threads, options) for threads in (1, 2)] for _ in range(args.rounds)]
        one, two = np.median(rounds, axis=0)
        gain = np.median([alone[0] / both[0] for alone, both in rounds])
        print(
            f"{name:<12}{one[0]:>8.2f}{two[0]:>8.2f}{one[1]:>12.0%}{two[1]:>8.0%}{gain:>7.2f}{two[2]:>9.0f}", flush=True
        )


if __name__ == "__main__":
    main()
