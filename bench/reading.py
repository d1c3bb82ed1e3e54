"""Speed of reading a table, against pandas in the same run. The aim is 100 MB/s, or half of pandas' speed.

cmake -B build -DEVINET_BENCH=ON && cmake --build build --target bench_reading && python bench/reading.py
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from measuring import run, write_table


def write_mixed_table(path: Path, rows: int) -> None:
    """Six columns of numbers with gaps, three of words and one of dates."""
    generator = np.random.default_rng(0)
    numbers = np.where(generator.random((rows, 6)) < 0.02, np.nan, generator.normal(size=(rows, 6)).round(4))
    frame = pd.DataFrame(numbers).add_prefix("x")
    for name in ("site", "crew", "shift"):
        frame[name] = generator.choice(["north", "south", "east", "far west"], rows)
    frame["day"] = (np.datetime64("2020-01-01") + generator.integers(0, 2000, rows)).astype(str)
    frame.to_csv(path, index=False)


def compare(label: str, path: Path, program: str, rows: int, repeats: int) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        result = run([program, str(path)])
        seconds, rows_read = result.output.split()
        assert int(rows_read) == rows
        ours.append(float(seconds))
        start = time.process_time()
        pd.read_csv(path)
        theirs.append(time.process_time() - start)
    size = path.stat().st_size / 1e6
    print(
        f"{label:<12}{size:>8.0f}{size / min(ours):>13.0f}{size / min(theirs):>13.0f}"
        f"{min(theirs) / min(ours):>8.2f}{result.peak_megabytes:>9.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bench_reading")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the least processor time counts")
    args = parser.parse_args()
    print(f"{'table':<12}{'MB':>8}{'Evinet MB/s':>13}{'pandas MB/s':>13}{'ratio':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for label, number_format in (("6 decimals", "%.6f"), ("17 digits", "%.17g")):
            write_table(path, args.rows, 10, number_format)
            compare(label, path, args.program, args.rows, args.repeats)
        write_mixed_table(path, args.rows)
        compare("mixed", path, args.program, args.rows, args.repeats)


if __name__ == "__main__":
    main()
