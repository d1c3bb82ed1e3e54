"""How long `--method grow` takes: beside a random forest, and as rows increase. Unknown arguments go to evinet.

    python bench/growth_timing.py [--preset paper]

Both sides of the first table run the ten folds of fold set 0 on the same number of cores. Evinet's time includes
starting the program and reading the table; the forest's includes neither, nor starting its worker processes.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import accuracy_sets
from accuracy_sets import FOLDS, GROUPS, DataSet
from measuring import run, write_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

REPEATS = 3
MOST_GROWTH = 12


def forest_seconds(data: DataSet, threads: int) -> float:
    folds = [(data.training_rows(fold), data.tests[fold]) for fold in range(FOLDS)]
    start = time.perf_counter()
    cross_val_score(RandomForestClassifier(random_state=0), data.inputs, data.targets, cv=folds, n_jobs=threads)
    return time.perf_counter() - start


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    add = parser.add_argument
    add("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    add("--data", type=Path, default=accuracy_sets.DEFAULT_FOLDER)
    add("--sets", nargs="*", choices=GROUPS["papers"], default=GROUPS["papers"])
    add("--rows", nargs="*", type=int, default=[200, 2000, 20_000], help="each is also run at ten times the rows")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args, options = parser.parse_known_args()
    common = ["--method", "grow", "--threads", str(args.threads), "--quiet", *options]

    print(f"Ten folds on {args.threads} cores, in seconds, best of {REPEATS} (aim: less than the forest)")
    print(f"{'set':>12}{'evinet':>9}{'forest':>9}{'ratio':>9}")
    for name in args.sets:
        data = accuracy_sets.load(args.data, name)
        folds = ["--fold-file", str(data.path.with_suffix(".folds.csv")), "--fold-column", "rep0"]
        command = [args.program, "cv", str(data.path), "--target", data.target, *folds, *common]
        own = min(run(command).seconds for _ in range(REPEATS))
        forest = min(forest_seconds(data, args.threads) for _ in range(REPEATS))
        print(f"{name:>12}{own:>9.2f}{forest:>9.2f}{own / forest:>9.2f}  {verdict(own < forest)}", flush=True)

    print(f"\nOne fit of 9 inputs, in seconds (aim: ten times the rows cost at most {MOST_GROWTH} times as much)")
    print(f"{'rows':>12}{'seconds':>9}{'at x 10':>9}{'ratio':>9}")
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in sorted({count * factor for count in args.rows for factor in (1, 10)}):
            write_table(Path(folder) / "table.csv", rows, 10)
            fit = [args.program, "fit", f"{folder}/table.csv", "--target", "y", "--out", f"{folder}/model.json"]
            seconds[rows] = run([*fit, *common]).seconds
    for rows in args.rows:
        ratio = seconds[10 * rows] / seconds[rows]
        print(
            f"{rows:>12}{seconds[rows]:>9.2f}{seconds[10 * rows]:>9.2f}{ratio:>9.1f}  {verdict(ratio <= MOST_GROWTH)}"
        )


if __name__ == "__main__":
    main()
