"""What `evinet batch` costs beyond its fits: time for each run, memory, and the gain from a second core.

python bench/batch.py

The gain needs two idle cores.
"""

import argparse
import csv
import os
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import children_cpu_seconds, run, write_table

TINY = 'layers = "none"\nrestarts = 1'
SMALL = 'layers = "6:tanh"\nrestarts = 8'
REPEATS = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    fit_seconds: float
    fit_cpu_seconds: float
    peak_megabytes: float


def batch(program: str, runs: int, options: str, threads: int) -> Cost:
    """Runs a batch in a new folder."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_table(folder / "table.csv", rows=60, columns=4)
        (folder / "experiment.toml").write_text(
            f"seeds = {list(range(runs // 5))}\n"
            '[[data]]\ntable = "table.csv"\ntarget = "y"\nfolds = 5\n'
            f'[options]\nmethod = "fixed"\nbackend = "cpu"\nthreads = {threads}\n{options}\n'
        )
        before = children_cpu_seconds()
        result = run([program, "batch", str(folder / "experiment.toml"), "--out", str(folder / "out"), "--quiet"])
        with open(folder / "out" / "summary.csv", newline="") as file:
            means = next(csv.DictReader(file))
    fits = (runs * float(means[name]) for name in ("seconds_mean", "cpu_seconds_mean"))
    return Cost(result.seconds, children_cpu_seconds() - before, *fits, result.peak_megabytes)


def report(label: str, value: float, aim: str, met: bool) -> None:
    print(f"{label}: {value:.2f} (aim: {aim}; {'met' if met else 'MISSED'})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    program = parser.parse_args().program

    # The overhead is all but the fits: starting, splitting, scoring, saving and the summaries.
    few = batch(program, 1000, TINY, threads=1)
    for kind, overhead in (("wall", few.seconds - few.fit_seconds), ("CPU", few.cpu_seconds - few.fit_cpu_seconds)):
        report(f"Overhead for each of 1,000 tiny runs, ms of {kind} time", overhead, "under 5", overhead < 5)
    many = batch(program, 10_000, TINY, threads=1)
    growth = many.peak_megabytes / few.peak_megabytes
    print(f"Peak MB: {few.peak_megabytes:.1f} for 1,000 runs, {many.peak_megabytes:.1f} for 10,000")
    report("Growth of memory with ten times the runs", growth, "about 1", growth < 1.5)

    for label, runs, options in (("1,000 tiny runs", 1000, TINY), ("200 small runs", 200, SMALL)):
        pairs = [[batch(program, runs, options, threads) for threads in (1, 2)] for _ in range(REPEATS)]
        gain = statistics.median(one.seconds / two.seconds for one, two in pairs)
        cores = statistics.median(two.cpu_seconds / two.seconds for _, two in pairs)
        report(f"Gain from a second core, {label} ({cores:.2f} cores were busy)", gain, "at least 1.8", gain >= 1.8)


if __name__ == "__main__":
    main()
