"""What the default threads of `evinet fit` cost beside other work, and gain alone, against `--threads 1`.

    python bench/busy_machine.py [--sets small glass] [--rounds 5]

Run it on an idle machine: it makes its own load. Each figure is the median of ratios between neighbouring runs. "small"
is a generated table of 90 rows, whose loops are the shortest.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from accuracy_sets import DEFAULT_FOLDER, load
from measuring import children_cpu_seconds, write_table

MOST_CPU = 1.2


def fit_arguments(name: str, folder: Path) -> list[str]:
    if name == "small":
        write_table(folder / "small.csv", rows=90, columns=4)
        return [str(folder / "small.csv"), "--target", "y"]
    data = load(DEFAULT_FOLDER, name)
    task = "classification" if data.kind == "classes" else "regression"
    return [str(data.path), "--target", data.target, "--task", task]


def at_once(command: list[str], copies: int) -> tuple[float, float]:
    """The seconds until all have ended, and their CPU seconds together."""
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    start, cpu = time.perf_counter(), children_cpu_seconds()
    fits = [subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) for _ in range(copies)]
    if any([fit.wait() for fit in fits]):
        sys.exit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - start, children_cpu_seconds() - cpu


def over_one_thread(command: list[str], copies: int, rounds: int) -> tuple[float, float]:
    """The time and the CPU time with default threads, over those with one."""
    pairs = [(at_once(command, copies), at_once([*command, "--threads", "1"], copies)) for _ in range(rounds)]
    wall, cpu = (statistics.median(default[kind] / one[kind] for default, one in pairs) for kind in (0, 1))
    return wall, cpu


@contextlib.contextmanager
def every_core_busy() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(loop.kill)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default=os.environ.get("EVINET_BIN", "build/evinet"))
    parser.add_argument("--sets", nargs="+", default=["small", "yacht", "ionosphere", "glass"])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    print(f"{'':<12}{'alone':>14}{'two at once':>16}{'every core busy':>18}")
    print(f"{'':<12}{'gain':>7}{'CPU':>7}{'time':>9}{'CPU':>7}{'time':>11}{'CPU':>7}")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name in args.sets:
            command = [args.program, "fit", *fit_arguments(name, Path(folder)), "--out", os.devnull, "--quiet"]
            alone, two = (over_one_thread(command, copies, args.rounds) for copies in (1, 2))
            with every_core_busy():
                busy = over_one_thread(command, 1, args.rounds)
            worst = max(worst, two[1])
            figures = f"{1 / alone[0]:>7.2f}{alone[1]:>7.2f}{two[0]:>9.2f}{two[1]:>7.2f}{busy[0]:>11.2f}{busy[1]:>7.2f}"
            print(f"{name:<12}{figures}", flush=True)
    verdict = "met" if worst <= MOST_CPU else "MISSED"
    print(f"CPU of two fits at once, at worst: {worst:.2f} (aim: at most {MOST_CPU}; {verdict})")


if __name__ == "__main__":
    main()
