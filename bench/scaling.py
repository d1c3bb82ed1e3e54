"""Time and peak memory of `evinet fit` as a table grows long or wide. Unknown arguments go to `evinet fit`.

python bench/scaling.py [--preset fast]
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from measuring import Run, run, write_table


def fit(program: str, rows: int, columns: int, options: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder) / "table.csv", Path(folder) / "model.json"
        write_table(table, rows, columns)
        result = run([program, "fit", str(table), "--target", "y", "--out", str(model), "--json", "--quiet", *options])
    summary = json.loads(result.output)
    print(
        f"{rows:>9}{columns:>9}{result.seconds:>9.1f}{result.peak_megabytes:>9.0f}"
        f"{summary['weights']:>9}{summary['noise_sd'][0]:>21.3f}",
        flush=True,
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    args, options = parser.parse_known_args()
    print(f"{'rows':>9}{'columns':>9}{'seconds':>9}{'peak MB':>9}{'weights':>9}{'noise sd (true 0.1)':>21}")
    short = fit(args.program, 100_000, 10, options)
    long = fit(args.program, 1_000_000, 10, options)
    wide = fit(args.program, 200, 500, options)
    for label, value, most in (
        ("Growth of time with ten times the rows", long.seconds / short.seconds, 12),
        ("Growth of memory with ten times the rows", long.peak_megabytes / short.peak_megabytes, 12),
        ("Peak MB at 1,000,000 rows", long.peak_megabytes, 500),
        ("Seconds for 500 columns", wide.seconds, 60),
    ):
        print(f"{label}: {value:.1f} (aim: at most {most}; {'met' if value <= most else 'MISSED'})")


if __name__ == "__main__":
    main()
