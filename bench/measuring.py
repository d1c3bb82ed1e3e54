"""What the benchmarks of whole commands share: a synthetic table, and a measured run of a program."""

import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_megabytes: float


def write_table(path: Path, rows: int, columns: int, number_format: str = "%.6f") -> None:
    """Inputs x1, x2, ... of which three matter, and y with noise of sd 0.1: `columns` in all."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=(rows, columns - 1))
    y = np.tanh(2 * x[:, 0]) + 0.5 * x[:, 1] - 0.3 * x[:, 2] + 0.1 * generator.normal(size=rows)
    header = ",".join([f"x{index}" for index in range(1, columns)] + ["y"])
    np.savetxt(path, np.column_stack([x, y]), fmt=number_format, delimiter=",", header=header, comments="")


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str]) -> Run:
    # GNU time reports the program's own peak. A child of this process would inherit the peak of this one.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--format", "%M", "--output", peak.name, *command]
        output = subprocess.run(timed, check=True, stdout=subprocess.PIPE, text=True).stdout
        return Run(output, time.perf_counter() - start, int(peak.read()) * 1024 / 1e6)
