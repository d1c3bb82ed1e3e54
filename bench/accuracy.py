"""Accuracy, CPU time and model size of Evinet and its peers, on the same splits and one thread each.

    python bench/accuracy.py --sets yacht papers --splits 0-4 --evinet="--preset fast" --peers all

Prints tables, and writes them and every split's scores to OUT/results.json. Each finished split is kept under
OUT/cache, keyed by the data, the rows, the options and the program's content, so a second run does only what changed.

Scores are means over splits, with standard errors; for classes they are pooled over each fold set's rows first. A
regression's splits 5-19 are also shown apart, since defaults are chosen on 0-4. cpu_seconds is for one split. best_*,
weights and hidden_units describe the best network alone. noise_ratio is the noise found over NIST's certified value.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import accuracy_peers
import accuracy_sets
import pandas as pd
from accuracy_peers import PEERS, run_peer
from accuracy_program import SIZES, Evinet
from accuracy_sets import FOLDS, GROUPS, DataSet

FIRST_HELD_OUT_SPLIT = 5
SHOWN = {
    "regression": ["rmse", "log_likelihood", "coverage", "best_rmse", *SIZES],
    "classes": ["error_rate", "log_loss", "best_error_rate", "best_log_loss", *SIZES],
    "noise": ["noise_ratio", *SIZES],
}
WITH_ERROR = {"rmse", "log_likelihood", "error_rate", "log_loss"}


@dataclass(frozen=True)
class Peer:
    name: str

    def identity(self) -> list[bytes]:
        return [version(PEERS[self.name].package).encode(), Path(accuracy_peers.__file__).read_bytes()]

    def run(self, data: DataSet, split: int) -> dict[str, Any]:
        return run_peer(self.name, data, split)


@dataclass(frozen=True)
class Job:
    method: Evinet | Peer
    data: DataSet
    split: int
    cache: Path
    fresh: bool

    def result(self) -> dict[str, Any]:
        test = self.data.tests[self.split]
        parts = [self.method.name.encode(), *self.method.identity(), self.data.path.read_bytes(), test.tobytes()]
        path = self.cache / f"{hashlib.sha256(b''.join(parts)).hexdigest()}.json"
        if self.fresh or not path.exists():
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(self.method.run(self.data, self.split)))
            draft.replace(path)
        place = {"set": self.data.name, "kind": self.data.kind, "method": self.method.name, "split": self.split}
        return {**json.loads(path.read_text()), **place, "test_rows": len(test)}


def number_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    names = [*GROUPS, *(name for group in GROUPS.values() for name in group)]
    add("--sets", nargs="+", choices=names, default=list(GROUPS), metavar="SET", help=f"from {', '.join(names)}")
    add("--evinet", action="append", metavar="OPTIONS", help='a variant; repeat for more; --evinet="" is the default')
    add("--peers", nargs="+", choices=["all", *PEERS], default=[], help="given without --evinet, they run alone")
    add("--splits", type=number_range, default=range(accuracy_sets.SPLITS), help="for regression, as 0-4")
    add("--fold-sets", type=number_range, default=range(accuracy_sets.FOLD_SETS), help="for classes, as 0 or 0-2")
    add("--gaussian-process-rows", type=int, default=2000, help="it is left out on longer tables: its time is cubic")
    add("--jobs", type=int, default=1, help="splits run at once")
    add("--fresh", action="store_true", help="run again what the cache holds")
    add("--program", type=Path, default=os.environ.get("EVINET_BIN", "build/evinet"))
    add("--data", type=Path, default=accuracy_sets.DEFAULT_FOLDER, help="the folder with uci, papers, mixed and nist")
    add("--out", type=Path, default="build/accuracy")
    args = parser.parse_args()
    args.evinet = args.evinet or ([] if args.peers else [""])
    if not args.data.is_dir():
        parser.error(f"there is no folder {args.data}. Give the data sets' folder with --data.")
    if args.evinet and not args.program.is_file():
        parser.error(f"there is no program {args.program}. Build it, or give it with --program.")
    return args


def plan(args: argparse.Namespace) -> list[Job]:
    jobs = []
    for name in dict.fromkeys(name for chosen in args.sets for name in GROUPS.get(chosen, [chosen])):
        data = accuracy_sets.load(args.data, name)
        peers = [peer for peer in PEERS if {peer, "all"} & set(args.peers) and data.kind in PEERS[peer].kinds]
        if "gaussian_process" in peers and len(data.targets) > args.gaussian_process_rows:
            print(f"{name}: no Gaussian process, for its {len(data.targets)} rows.", file=sys.stderr)
            peers.remove("gaussian_process")
        variants = [Evinet(args.program.resolve(), tuple(shlex.split(text))) for text in dict.fromkeys(args.evinet)]
        methods: list[Evinet | Peer] = [*variants, *map(Peer, peers)]
        splits = list(range(len(data.tests)))
        if data.kind == "regression":
            splits = [split for split in splits if split in args.splits]
        elif data.kind == "classes":
            splits = [split for split in splits if split // FOLDS in args.fold_sets]
        jobs += [Job(method, data, split, args.out / "cache", args.fresh) for method in methods for split in splits]
    return jobs


def pooled_by_fold_set(runs: pd.DataFrame) -> pd.DataFrame:
    fold_set = runs["split"] // FOLDS
    sums = runs.select_dtypes("number").mul(runs["test_rows"], axis=0).groupby(fold_set).sum(min_count=1)
    return sums.div(runs["test_rows"].groupby(fold_set).sum(), axis=0)


def summarise(runs: pd.DataFrame) -> list[dict[str, Any]]:
    rows = []
    for (kind, name, method), own in runs.groupby(["kind", "set", "method"], sort=False):
        own = own.set_index("split", drop=False).rename_axis(None)
        parts = [pooled_by_fold_set(own) if kind == "classes" else own]
        if kind == "regression" and own.index.min() < FIRST_HELD_OUT_SPLIT <= own.index.max():
            parts.append(own.loc[FIRST_HELD_OUT_SPLIT:])
        for part in parts:
            scores = part.filter(SHOWN[kind]).dropna(axis=1, how="all").astype(float)
            rows.append(
                {"kind": kind, "set": name, "method": method, "splits": f"{part.index.min()}-{part.index.max()}"}
                | {"mean": scores.mean(skipna=False).to_dict(), "standard_error": scores.sem().dropna().to_dict()}
            )
    return rows


def cell(row: dict[str, Any], score: str) -> str:
    if score not in row["mean"]:
        return ""
    error = row["standard_error"].get(score) if score in WITH_ERROR else None
    mean = row["mean"][score]
    return (f"{mean:.0f}" if abs(mean) >= 1000 else f"{mean:.4g}") + ("" if error is None else f" ± {error:.2g}")


def print_tables(summary: list[dict[str, Any]]) -> None:
    for kind, scores in SHOWN.items():
        extent = {"regression": "splits", "classes": "fold_sets"}.get(kind)
        lines = [
            {"set": row["set"], "method": row["method"]}
            | ({extent: row["splits"]} if extent else {})
            | {score: cell(row, score) for score in scores}
            for row in summary
            if row["kind"] == kind
        ]
        if lines:
            print(pd.DataFrame(lines).to_string(index=False), end="\n\n")


def main() -> int:
    args = parse_arguments()
    (args.out / "cache").mkdir(parents=True, exist_ok=True)
    jobs = plan(args)
    runs = []
    failed = set()
    pool = ProcessPoolExecutor(args.jobs)
    try:
        for done, (job, future) in enumerate([(job, pool.submit(job.result)) for job in jobs], 1):
            try:
                runs.append(future.result())
            except subprocess.CalledProcessError as error:
                print(f"{job.data.name}, split {job.split}: {error}", file=sys.stderr)
                failed.add((job.data.name, job.method.name))
            if sys.stderr.isatty():
                print(f"{done} of {len(jobs)} fits", end="\r", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)

    # A mean over only the splits that worked would flatter the method.
    whole = [run for run in runs if (run["set"], run["method"]) not in failed]
    if not whole:
        sys.exit("Nothing was measured. Check the sets, splits and methods chosen.")
    summary = summarise(pd.DataFrame(whole))
    print_tables(summary)
    (args.out / "results.json").write_text(json.dumps({"summary": summary, "runs": runs}, indent=1) + "\n")
    for name, method in sorted(failed):
        print(f"{name}: {method} FAILED on a split, and is left out.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
