"""What `evinet batch` costs beyond its fits: time for each run, memory, and the gain from a second core.

python bench/batch.py
"""

import argparse
import csv
import os
import statistics
import tempfile
from pathlib import Path

from measuring import Run, run, write_table

TINY = 'layers = "none"\nrestarts = 1'
SMALL = 'layers = "6:tanh"\nrestarts = 8'
REPEATS = 5


def batch(program: str, runs: int, options: str, threads: int) -> tuple[Run, float]:
    """A batch in a new folder, and the seconds that its fits took in all."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_table(folder / "table.csv", rows=60, columns=4)
        (folder / "experiment.toml").write_text(
            f"seeds = {list(range(runs // 5))}\n"
            '[[data]]\ntable = "table.csv"\ntarget = "y"\nfolds = 5\n'
            f'[options]\nmethod = "fixed"\nbackend = "cpu"\nthreads = {threads}\n{options}\n'
        )
        result = run([program, "batch", str(folder / "experiment.toml"), "--out", str(folder / "out"), "--quiet"])
        with open(folder / "out" / "runs.csv", newline="") as file:
            return result, sum(float(row["seconds"]) for row in csv.DictReader(file))


def report(label: str, value: float, aim: str, met: bool) -> None:
    print(f"{label}: {value:.2f} (aim: {aim}; {'met' if met else 'MISSED'})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    program = parser.parse_args().program

    # The overhead is all but the fits: starting, splitting, scoring, saving and the summaries.
    few, fitting = batch(program, 1000, TINY, threads=1)
    overhead = few.seconds - fitting
    report("Milliseconds of overhead for each of 1,000 tiny runs", overhead, "under 5", overhead < 5)
    many, _ = batch(program, 10_000, TINY, threads=1)
    growth = many.peak_megabytes / few.peak_megabytes
    print(f"Peak MB: {few.peak_megabytes:.1f} for 1,000 runs, {many.peak_megabytes:.1f} for 10,000")
    report("Growth of memory with ten times the runs", growth, "about 1", growth < 1.5)

    for label, runs, options in (("1,000 tiny runs", 1000, TINY), ("200 small runs", 200, SMALL)):
        pairs = [[batch(program, runs, options, threads)[0].seconds for threads in (1, 2)] for _ in range(REPEATS)]
        gain = statistics.median(one / two for one, two in pairs)
        one_core = statistics.median(one for one, _ in pairs)
        report(f"Gain from a second core, {label} ({one_core:.1f} s on one)", gain, "at least 1.8", gain >= 1.8)


if __name__ == "__main__":
    main()
