"""Generated problems for each kind of target. Each gives a table whose target is y, and every row's true mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import norm

Array = NDArray[Any]


@dataclass(frozen=True)
class Problem:
    rows: int
    mean: Callable[[pd.DataFrame], Array]  # Of the inputs a, b and c, which lie in [-1, 1], and the exposure n.
    draw: Callable[[Generator, Array, pd.DataFrame], Array]
    bounds: tuple[float, float] = (0, np.inf)
    exposure: Callable[[Generator, int], Array] | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)  # Training values beyond them are censored.

    def sample(self, random: Generator, rows: int) -> tuple[pd.DataFrame, Array]:
        table = pd.DataFrame(random.uniform(-1, 1, (rows, 3)), columns=["a", "b", "c"])
        if self.exposure:
            table["n"] = self.exposure(random, rows)
        mean = np.asarray(self.mean(table))
        return table.assign(y=self.draw(random, mean, table)), mean

    def censored(self, table: pd.DataFrame) -> pd.DataFrame:
        low, high = self.limits
        return table.assign(y=[f"<{low}" if y < low else f">{high}" if y > high else y for y in table.y])


def curve(x: pd.DataFrame) -> Array:
    return np.asarray(np.sin(2 * x.a) + 0.7 * x.b + 0.5 * x.a * x.b)


def gamma(random: Generator, mean: Array, shape: float) -> Array:
    return np.asarray(random.gamma(shape, mean / shape))


def log_normal(random: Generator, mean: Array, sd: float) -> Array:
    return np.asarray(mean * np.exp(random.normal(-(sd**2) / 2, sd, len(mean))))


def sometimes(random: Generator, chance: Array | float, values: Array) -> Array:
    return np.asarray(np.where(random.random(len(values)) < chance, values, 0))


def beta(random: Generator, mean: Array, size: float) -> Array:
    return np.asarray(random.beta(size * mean, size * (1 - mean)))


def trials(random: Generator, rows: int) -> Array:
    return np.asarray(random.integers(5, 60, rows))


ANY = (-np.inf, np.inf)
UNIT = (0, 1)

PROBLEMS = {
    "gaussian": Problem(400, curve, lambda r, m, _: r.normal(m, 0.3), ANY),
    "skewed": Problem(600, curve, lambda r, m, _: m + 0.5 * (log_normal(r, np.ones(len(m)), 0.9) - 1), ANY),
    "two modes": Problem(
        300, lambda x: 1.5 + 0 * x.a, lambda r, m, _: sometimes(r, 0.15, 10 + 0 * m) + r.normal(0, 0.1, len(m)), ANY
    ),
    "mostly zero": Problem(300, lambda x: 1.5 + 0 * x.a, lambda r, m, _: sometimes(r, 0.15, r.normal(10 + 0 * m, 0.5))),
    "zeros and gamma": Problem(
        900,
        lambda x: expit(2 * x.a) * np.exp(2 + x.b),
        lambda r, _, x: sometimes(r, expit(2 * x.a), gamma(r, np.exp(2 + x.b), 3)),
    ),
    "gamma": Problem(600, lambda x: np.exp(1 + curve(x)), lambda r, m, _: gamma(r, m, 2)),
    "log-normal": Problem(600, lambda x: np.exp(1 + curve(x)), lambda r, m, _: log_normal(r, m, 1)),
    "decades": Problem(300, lambda x: np.exp(4 * curve(x)), lambda r, m, _: log_normal(r, m, 0.2)),
    "poisson": Problem(600, lambda x: np.exp(1 + curve(x)), lambda r, m, _: r.poisson(m)),
    "few counts": Problem(60, lambda x: np.exp(1.5 + x.a), lambda r, m, _: r.poisson(m)),
    "rare counts": Problem(1500, lambda x: np.exp(-2.5 + curve(x)), lambda r, m, _: r.poisson(m)),
    "negative binomial": Problem(900, lambda x: np.exp(1.5 + curve(x)), lambda r, m, _: r.poisson(gamma(r, m, 1.5))),
    "zero-inflated": Problem(900, lambda x: np.exp(1.5 + x.a), lambda r, m, _: sometimes(r, 0.6, r.poisson(m / 0.6))),
    "exposure": Problem(
        600,
        lambda x: x.n * np.exp(curve(x)),
        lambda r, m, _: r.poisson(gamma(r, m, 8)),
        exposure=lambda r, rows: np.exp(r.uniform(-1, 3, rows)),
    ),
    "proportion": Problem(600, lambda x: expit(2 * curve(x)), lambda r, m, _: beta(r, m, 20), UNIT),
    "rounded proportion": Problem(600, lambda x: expit(3 * curve(x)), lambda r, m, _: beta(r, m, 15).round(2), UNIT),
    "logit-normal": Problem(
        600,
        lambda x: expit(2 * curve(x)[:, None] + 0.6 * norm.ppf(np.arange(0.005, 1, 0.01))).mean(axis=1),
        lambda r, _, x: expit(r.normal(2 * curve(x), 0.6)),
        UNIT,
    ),
    "trials": Problem(
        500, lambda x: expit(2 * curve(x)), lambda r, m, x: r.binomial(x.n, beta(r, m, 30)) / x.n, UNIT, trials
    ),
    "censored": Problem(400, lambda x: 20 + 10 * curve(x), lambda r, m, _: r.normal(m, 3), ANY, limits=(15, 33)),
    "detection limit": Problem(
        400, lambda x: np.exp(1 + curve(x)), lambda r, m, _: log_normal(r, m, 0.5), limits=(1.5, np.inf)
    ),
}


@dataclass(frozen=True)
class Grouped:
    """y is a known form in a and b, plus an error for each group, plus noise. Only b varies within a group."""

    groups: int
    readings: int
    between: float
    within: float
    form: Callable[[pd.DataFrame], list[Array]]  # The terms that a mixed model is given.
    named: bool = True  # Otherwise a group's rows have the same inputs, and no option is given.

    def mean(self, table: pd.DataFrame) -> Array:
        return np.asarray(sum(weight * term for weight, term in zip([2, -1], self.form(table), strict=True)))

    def sample(self, random: Generator, groups: int, readings: int) -> tuple[pd.DataFrame, Array]:
        """With each row's group's error."""
        ids = np.repeat(np.arange(groups), readings)
        a, b = random.uniform(-1, 1, (2, groups))
        table = pd.DataFrame(
            {"id": ids + 1, "a": a[ids], "b": random.uniform(-1, 1, len(ids)) if self.named else b[ids]}
        )
        errors = random.normal(0, self.between, groups)[ids]
        return table.assign(y=random.normal(self.mean(table) + errors, self.within)), errors


def line(x: pd.DataFrame) -> list[Array]:
    return [x.a.to_numpy(), x.b.to_numpy()]


GROUPED = {
    "specimens": Grouped(30, 3, 0.3, 0.05, line, named=False),
    "subjects": Grouped(40, 11, 1, 0.5, line),
    "curved subjects": Grouped(60, 8, 0.7, 0.3, lambda x: [np.tanh(2 * x.a.to_numpy()), np.sin(3 * x.b.to_numpy())]),
    "few batches": Grouped(8, 40, 0.5, 0.5, line),
}
