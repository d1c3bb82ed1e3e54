"""Problems for campaigns of experiments. Each is to be minimised, and each method starts from the same first design."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from accuracy_sets import DEFAULT_FOLDER
from numpy import cos, exp, pi, sin, sqrt
from scipy.stats import qmc
from surrogate_functions import Array, branin, camel, hartmann6, rosenbrock


@dataclass(frozen=True)
class Problem:
    """A row holds the numbers and then, if there are `levels`, the index of a category's level."""

    name: str
    first_runs: int
    runs: int
    formula: Callable[..., Array] | None = None
    ranges: list[tuple[float, float]] = field(default_factory=list)
    least: float = 0
    levels: int = 0
    noise: float = 0
    bounds: tuple[Callable[..., Array], ...] = ()  # Measured with each run, which counts only if none is above zero.
    table: str = ""  # In place of a formula: its rows are the only possible runs, and its last column the result.
    sign: float = 1

    @cached_property
    def pool(self) -> Array:
        """Rows with the same inputs are one candidate, with their mean result."""
        table = pd.read_csv(DEFAULT_FOLDER / self.table)
        rows = table.groupby(list(table.columns[:-1]), as_index=False).mean().to_numpy(float)
        return np.column_stack([rows[:, :-1], self.sign * rows[:, -1]])

    @property
    def box(self) -> Array:
        """The least and the greatest of each column."""
        if self.table:
            return np.array([self.pool[:, :-1].min(axis=0), self.pool[:, :-1].max(axis=0)])
        return np.array(self.ranges + [(0, self.levels - 1)] * (self.levels > 0), float).T

    def from_cube(self, cube: Array) -> Array:
        low, high = self.box
        rows = low + cube * (high - low)
        if self.levels:
            rows[:, -1] = np.floor(cube[:, -1] * self.levels)
        return rows

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(self.name.encode()), seed])

    def first_design(self, random: np.random.Generator) -> Array:
        if self.table:
            return random.choice(self.pool[:, :-1], self.first_runs, replace=False)
        return self.from_cube(qmc.LatinHypercube(self.box.shape[1], seed=random).random(self.first_runs))

    def untried(self, rows: Array) -> Array:
        candidates = self.pool[:, :-1]
        return candidates[~(candidates[:, None] == rows).all(axis=2).any(axis=1)]

    def truth(self, rows: Array) -> Array:
        """The result of each row without noise, and then its bounded columns."""
        if self.table:
            return self.pool[np.abs(self.pool[:, None, :-1] - rows).sum(axis=2).argmin(axis=0), -1:]
        return np.column_stack([column(*rows.T) for column in (self.formula, *self.bounds)])

    def regret(self, rows: Array) -> float:
        """By how much the best allowed run misses the best possible one, without noise."""
        truth = self.truth(rows)
        least = self.pool[:, -1].min() if self.table else self.least
        return truth[(truth[:, 1:] <= 0).all(axis=1), 0].min(initial=np.inf) - least


def hartmann3(*x):
    rates = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])
    return -exp(-(rates * (np.transpose(x)[:, None] - centres) ** 2).sum(axis=2)) @ [1, 1.2, 3, 3.2]


def catalysts(heat, time, dose, catalyst):
    """A peak whose place and height depend on the catalyst."""
    peaks = np.array([[0.3, 0.6, 0.4, 0.7], [0.7, 0.3, 0.6, 1], [0.5, 0.5, 0.8, 0.85], [0.6, 0.7, 0.3, 0.5]])
    a, b, c, height = peaks[catalyst.astype(int)].T
    return -height * exp(-4 * (heat - a) ** 2 - 3 * (time - b + (heat - a) / 2) ** 2 - 2 * (dose - c) ** 2)


def terraces(a, b, c):
    """A bowl with two cliffs, one of them near its lowest point."""
    return (a - 0.55) ** 2 + 2 * (b - 0.3) ** 2 + (c - 0.7) ** 2 / 2 + 0.5 * (a + b > 0.95) + 0.25 * (c < 0.4)


def wavy_bound(a, b):
    return 1.5 - a - 2 * b - sin(2 * pi * (a * a - 2 * b)) / 2


def ackley(*x):
    return (
        20 + np.e - 20 * exp(-0.2 * sqrt(np.mean(np.square(x), axis=0))) - exp(cos(2 * pi * np.array(x)).mean(axis=0))
    )


def reaction(heat, hours, dose):
    up, down = 0.6 * exp((heat - 70) / 22) * dose / (0.3 + dose), 0.03 * exp((heat - 70) / 14) * (1 + 4 * dose**2)
    return -100 * up / (up - down) * (exp(-down * hours) - exp(-up * hours))


def two_peaks(*x):
    return -exp(-8 * sum((v - 0.7) ** 2 for v in x)) - 0.6 * exp(-3 * sum((v - 0.25) ** 2 for v in x))


def styblinski(*x):
    return sum(v**4 - 16 * v**2 + 5 * v for v in x) / 2


UNIT = [(0.0, 1.0)]
REPORTED = [
    Problem("branin", 6, 30, branin, [(-5, 10), (0, 15)], 5 / (4 * pi)),
    Problem("hartmann6", 12, 52, hartmann6, UNIT * 6, -3.322368011),
    Problem("noisy", 8, 36, hartmann3, UNIT * 3, -3.862779787, noise=0.2),
    # Gramacy and others (2016), "Modeling an augmented Lagrangian for blackbox constrained optimization".
    Problem("constrained", 6, 26, np.add, UNIT * 2, 0.599788052, bounds=(wavy_bound, lambda a, b: a * a + b * b - 1.5)),
    Problem("mixed", 8, 32, catalysts, UNIT * 3, -1, levels=4),
    Problem("discontinuous", 8, 32, terraces, UNIT * 3),
    Problem("concrete", 10, 30, table="uci/concrete.csv", sign=-1),
    Problem("airfoil", 10, 30, table="tables/airfoil.csv"),
]
TUNING = [
    Problem("camel", 6, 30, camel, [(-2, 2), (-1, 1)], -1.031628453),
    Problem("ackley", 8, 40, ackley, [(-2, 4)] * 4),
    Problem("rosenbrock", 8, 36, rosenbrock, [(-2, 2)] * 3),
    Problem("styblinski", 8, 40, styblinski, [(-5, 5)] * 3, -117.4984971),
    Problem("noisy-camel", 6, 30, camel, [(-2, 2), (-1, 1)], -1.031628453, noise=0.2),
    Problem("stairs", 6, 26, lambda a, b: np.floor(4 * a) / 4 + (a - 0.2) ** 2 + (b - a - 0.3) ** 2, UNIT * 2),
    Problem("reaction", 8, 24, reaction, [(30, 110), (0.5, 8), (0.05, 1)], -74.14124707, noise=0.5),
    Problem("two-peaks", 8, 40, two_peaks, UNIT * 4, -1.05558345),
    Problem("slump", 10, 20, table="tables/slump.csv", sign=-1),
    Problem("energy", 10, 26, table="uci/energy.csv"),
    Problem("fish", 10, 30, table="tables/fish.csv", sign=-1),
]
PROBLEMS = {problem.name: problem for problem in REPORTED + TUNING}
