"""Writes the tables of benchmarks 1 and 3 of Matteucci and Spadoni into data/, each with a table of test rows.

python examples/papers/make_tables.py
"""

import math
import random
from collections.abc import Iterable
from pathlib import Path
from statistics import NormalDist


def equation_33(x: float) -> float:
    return math.sqrt(0.1 * math.sin(2 * x) ** 2 + 2 * math.atan(x - 3) ** 2 / ((x + 7) * (math.cos(x) + 2)))


def write(name: str, rows: Iterable[tuple[float, float]]) -> None:
    lines = ["x,y", *(f"{x:.6f},{y:.6f}" for x, y in rows)]
    (Path(__file__).parent / "data" / f"{name}.csv").write_text("\n".join(lines) + "\n")


def main() -> None:
    # Section 5.1: 32 regular samples of [-5, 15], without noise. Three test rows lie between each pair of them.
    grid = [-5 + 20 * step / 124 for step in range(125)]
    write("benchmark1", ((x, equation_33(x)) for x in grid[::4]))
    write("benchmark1-test", ((x, equation_33(x)) for step, x in enumerate(grid) if step % 4))

    # Section 5.3: 300 uniform samples of a sine, with noise of variance 0.04. Of the random module's functions,
    # only random() is promised to give the same numbers in every version of Python.
    uniform = random.Random(0).random
    for name in ("benchmark3", "benchmark3-test"):
        xs = [uniform() for _ in range(300)]
        write(name, ((x, math.sin(2 * math.pi * x) + NormalDist(0, 0.2).inv_cdf(uniform())) for x in xs))


if __name__ == "__main__":
    main()
