"""Writes laws_golden.json: reference values for the predictive laws that src/family/distribution.hpp states.

Each member is a weighted list of textbook distributions and exact values, in 50-digit arithmetic. Variances come from
raw moments, the tails of counts from sums of their probabilities where those are short, and quantiles from bisection.

Usage: python make_laws_golden.py   (needs mpmath; writes next to this file)
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mpmath import mp, mpf

mp.dps = 50
LEAST_DISPERSION = mpf("1e-7")
LARGEST_BLUR = 2
LARGEST_LOG_MEAN = 300
LARGEST_LOGIT = 30
WIDEST_SUMMED = 100
PROBABILITIES = [1e-6, 0.025, 0.3, 0.5, 0.975, 0.9999]

Member = dict[str, Any]


@dataclass
class Piece:
    first: mpf  #: E[X]
    second: mpf  #: E[X^2]
    density: Callable[[mpf], mpf]  #: Or the probability, for a count or an exact value.
    below: Callable[[mpf], mpf]  #: P(X <= x)


Pieces = list[tuple[mpf, Piece]]


def incomplete_beta(a: mpf, b: mpf, x: mpf) -> mpf:
    """By the series of DLMF 8.17.8, whose terms are all positive."""
    if not 0 < x < 1:
        return mpf(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - incomplete_beta(b, a, 1 - x)
    return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**7)


def point(at: int) -> Piece:
    return Piece(mpf(at), mpf(at), lambda x: mpf(x == at), lambda x: mpf(x >= at))


def student(location: mpf, squared_scale: mpf, nu: int) -> Piece:
    scale = mp.sqrt(squared_scale)
    if nu == 0:
        return Piece(
            location,
            location**2 + squared_scale,
            lambda x: mp.npdf(x, location, scale),
            lambda x: mp.ncdf(x, location, scale),
        )
    half = mpf(nu) / 2

    def kernel(x: mpf) -> mpf:
        return nu / (nu + (x - location) ** 2 / squared_scale)

    def below(x: mpf) -> mpf:
        far = incomplete_beta(half, mpf(0.5), kernel(x)) / 2
        return far if x < location else 1 - far

    return Piece(
        location,
        location**2 + squared_scale * nu / (nu - 2),
        lambda x: kernel(x) ** (half + 0.5) / (mp.sqrt(nu) * mp.beta(half, 0.5) * scale),
        below,
    )


def exponential_of(log: Piece) -> Piece:
    variance = log.second - log.first**2
    return Piece(
        mp.exp(log.first + variance / 2),
        mp.exp(2 * log.first + 2 * variance),
        lambda x: log.density(mp.log(x)) / x if x > 0 else mpf(0),
        lambda x: log.below(mp.log(x)) if x > 0 else mpf(0),
    )


def gamma(mean: mpf, shape: mpf) -> Piece:
    rate = shape / mean

    def density(x: mpf) -> mpf:
        return rate**shape * x ** (shape - 1) * mp.exp(-rate * x) / mp.gamma(shape) if x > 0 else mpf(0)

    def below(x: mpf) -> mpf:  # DLMF 8.5.1
        return density(x) * x / shape * mp.hyp1f1(1, shape + 1, rate * x, maxterms=10**7)

    return Piece(mean, shape * (shape + 1) / rate**2, density, below)


def beta(a: mpf, b: mpf) -> Piece:
    return Piece(
        a / (a + b),
        a * (a + 1) / ((a + b) * (a + b + 1)),
        lambda x: x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b) if 0 < x < 1 else mpf(0),
        lambda x: incomplete_beta(a, b, x),
    )


def negative_binomial(mean: mpf, size: mpf) -> Piece:
    p = size / (size + mean)

    @cache
    def chance(k: mpf) -> mpf:
        return mp.binomial(k + size - 1, k) * p**size * (1 - p) ** k if k >= 0 and mp.isint(k) else mpf(0)

    def below(x: mpf) -> mpf:
        count = int(mp.floor(x)) + 1
        return mp.fsum(chance(mpf(k)) for k in range(count)) if count < 500 else incomplete_beta(size, mpf(count), p)

    return Piece(mean, mean + mean**2 / size + mean**2, chance, below)


def beta_binomial(a: mpf, b: mpf, trials: int) -> Piece:
    @cache
    def chance(k: int) -> mpf:
        return mp.binomial(trials, k) * mp.beta(k + a, trials - k + b) / mp.beta(a, b) if 0 <= k <= trials else mpf(0)

    rate = beta(a, b)
    first, second = rate.first, rate.second + (rate.first - rate.second) / trials
    variance = second - first**2

    def below(x: mpf) -> mpf:
        hits = int(mp.floor(x * trials + 1e-6))
        if variance * trials**2 <= WIDEST_SUMMED**2:
            return mp.fsum(chance(k) for k in range(hits + 1))
        size = first * (1 - first) / variance - 1
        return incomplete_beta(size * first, size * (1 - first), mpf(hits + 0.5) / trials)

    return Piece(first, second, lambda x: chance(int(mp.nint(x * trials))), below)


def pieces_of(law: str, nu: int, member: Member) -> Pieces:
    eta, noise, model, shared, zero, one = (
        mpf(member.get(name, 0)) for name in ("location", "noise", "model", "shared", "zero", "one")
    )
    if law in ("student", "log_normal"):
        pieces = [
            (mpf(share), student(eta + mp.sqrt(noise) * location, noise * variance + shared + model, nu))
            for share, location, variance in member.get("bumps", [(1, 0, 1)])
        ]
        return pieces if law == "student" else [(share, exponential_of(piece)) for share, piece in pieces]

    doubt = min(model, LARGEST_BLUR) + min(shared, LARGEST_BLUR)
    if law in ("gamma", "negative_binomial"):
        m = mp.exp(max(-LARGEST_LOG_MEAN, min(eta + shared / 2, LARGEST_LOG_MEAN)))
        blur = mp.exp(doubt) - 1
    else:
        m = mp.sigmoid(max(-LARGEST_LOGIT, min(eta / mp.sqrt(1 + mp.pi * shared / 8), LARGEST_LOGIT)))
        blur = m * (1 - m) * doubt
    size = 1 / max((1 + noise) * (1 + blur) - 1, LEAST_DISPERSION)
    if law == "gamma":
        return [(zero, point(0)), (1 - zero, gamma(m / (1 - zero), size))]
    if law == "negative_binomial":
        return [(mpf(1), negative_binomial(m, size))]
    if law == "beta_binomial":
        return [(mpf(1), beta_binomial(size * m, size * (1 - m), member["trials"]))]
    inside = 1 - zero * (1 - m) - one * m
    mean = (m - one * m) / inside
    return [(zero * (1 - m), point(0)), (one * m, point(1)), (inside, beta(size * mean, size * (1 - mean)))]


def moments(pieces: Pieces) -> tuple[mpf, mpf]:
    mean = mp.fsum(share * piece.first for share, piece in pieces)
    return mean, mp.fsum(share * piece.second for share, piece in pieces) - mean**2


def noise_variance(law: str, nu: int, member: Member) -> mpf:
    """Under log_normal it is averaged over eta, as mixture.hpp has it."""
    variance = moments(pieces_of(law, nu, member | {"model": 0}))[1]
    return variance * mp.exp(2 * mpf(member.get("model", 0))) if law == "log_normal" else variance


def least_whole(enough: Callable[[int], bool]) -> int:
    low, high = -1, 0
    while not enough(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def quantile(law: str, trials: int, pieces: Pieces, below: Callable[[mpf], mpf], p: float) -> mpf:
    if law.endswith("binomial"):
        return mpf(least_whole(lambda k: below(mpf(k) / trials) >= p)) / trials
    mean, variance = moments(pieces)
    reach = mp.sqrt(variance / min(p, 1 - p))  # Chebyshev's inequality.
    if law == "student":
        low, high, value = mean - reach, mean + reach, mpf
    elif below(mpf(0)) >= p:
        return mpf(0)
    else:
        low = mp.log(mean - reach) if mean > reach else mpf(-800)
        high, value = mp.log(min(mean + reach, 1) if law == "beta" else mean + reach), mp.exp
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (low, middle) if below(value(middle)) >= p else (middle, high)
    return value(high)


def solve(name: str, law: str, members: list[Member], values: list[float], nu: int = 0) -> dict[str, Any]:
    shares = [mpf(member.get("share", 1)) for member in members]
    shares = [share / mp.fsum(shares) for share in shares]
    pieces = [
        (share * part, piece)
        for share, member in zip(shares, members, strict=True)
        for part, piece in pieces_of(law, nu, member)
    ]

    def below(x: mpf) -> mpf:
        return mp.fsum(share * piece.below(x) for share, piece in pieces)

    def at(x: mpf) -> dict[str, float | None]:
        density = mp.fsum(share * piece.density(x) for share, piece in pieces)
        above = mp.chop(1 - below(x), mpf("1e-40"))
        return {
            "value": float(x),
            "log_density": float(mp.log(density)) if density > 0 else None,
            "below": float(below(x)),
            "above": float(above),
        }

    mean, variance = moments(pieces)
    noise = mp.fsum(share * noise_variance(law, nu, member) for share, member in zip(shares, members, strict=True))
    trials = members[0].get("trials", 1)
    return {
        "name": name,
        "law": law,
        "nu": nu,
        "members": members,
        "mean": float(mean),
        "variance": float(variance),
        "noise_variance": float(noise),
        "points": [at(mpf(value)) for value in values],
        "quantiles": [float(quantile(law, trials, pieces, below, p)) for p in PROBABILITIES],
    }


def one(location: float, noise: float, **rest: Any) -> list[Member]:
    return [{"location": location, "noise": noise, **rest}]


def three(location: float, noise: float, **rest: Any) -> list[Member]:
    return [
        {"share": 0.5, "location": location, "noise": noise, "model": 0.02, **rest},
        {"share": 0.375, "location": location + 0.4, "noise": 2 * noise, "model": 0.1, "shared": 0.3, **rest},
        {"share": 0.125, "location": location - 1, "noise": noise / 2, "shared": 0.05, **rest},
    ]


BUMPS = [(0.75, -0.25, 0.5), (0.25, 0.75, 1.75)]  # Mean 0 and variance 1.

# fmt: off
CASES: list[tuple[Any, ...]] = [
    ("gaussian", "student", one(2, 0.25, model=0.1), [-15, 1, 2, 8]),
    ("student_3", "student", three(-1, 0.5), [-1e6, -2, 0.5, 1e4], 3),
    ("student_60", "student", three(5, 0.01), [-10, 4.9, 5.5, 20], 60),
    ("student_bumps", "student", three(0, 4, bumps=BUMPS), [-20, -1, 3, 30]),
    ("log_normal", "log_normal", three(1, 0.2), [-1, 0, 1e-3, 2.5, 400]),
    ("log_normal_bumps", "log_normal", three(-2, 0.3, bumps=BUMPS), [0, 1e-3, 0.1, 50]),
    ("log_normal_narrow_and_huge", "log_normal", one(100, 1e-6, model=1e-7), [2.68e43, 2.69e43]),
    ("gamma", "gamma", one(1, 0.25), [-1, 0, 1e-8, 2, 40]),
    ("gamma_zeros", "gamma", three(3, 0.4, zero=0.2), [0, 1e-5, 20, 900]),
    ("gamma_mostly_zeros", "gamma", one(-4, 2, zero=0.99), [0, 1e-30, 2, 100]),
    ("gamma_past_the_largest_blur", "gamma", one(0, 1, model=5), [1e-100, 0.5, 300]),
    ("gamma_narrow_and_tiny", "gamma", one(-200, 1e-4), [1.3e-87, 1.39e-87, 1.5e-87]),
    ("gamma_past_the_largest_mean", "gamma", one(400, 0.5), [1, 2e130]),
    ("poisson", "negative_binomial", one(1.5, 0), [-1, 0, 2.5, 4, 30]),
    ("counts", "negative_binomial", three(2, 0.3), [0, 1, 9, 200]),
    ("counts_rare", "negative_binomial", one(-20, 0.5), [0, 1, 3]),
    ("counts_wild", "negative_binomial", one(3, 40, model=0.5), [0, 1, 400, 20000]),
    ("counts_thousands", "negative_binomial", three(8, 0.01), [0, 900, 3000, 40000]),
    ("counts_huge", "negative_binomial", one(30, 0.3), [0, 1e9, 1e13, 1e14]),
    ("beta", "beta", one(-1, 0.1), [-0.1, 0, 1e-9, 0.3, 0.999, 1, 1.1]),
    ("beta_atoms", "beta", three(0.5, 0.2, zero=0.1, one=0.3), [0, 1e-4, 0.6, 0.9999, 1]),
    ("beta_two_horns", "beta", one(0.2, 3, shared=4), [1e-200, 0.5, 1 - 2**-50]),
    ("beta_near_zero", "beta", one(-9, 1e-4, model=0.01), [1e-12, 1e-4, 3e-3]),
    ("beta_near_one", "beta", one(7, 1e-3, one=0.01), [0.97, 0.9991, 1]),
    ("binomial", "beta_binomial", one(-0.5, 0, trials=20), [0, 0.35, 0.95, 1]),
    ("one_trial", "beta_binomial", three(1, 0.5, trials=1), [0, 1]),
    ("trials", "beta_binomial", three(0.3, 0.05, trials=49), [0, 1 / 49, 29 / 49, 48 / 49, 1]),
    ("trials_two_horns", "beta_binomial", one(-0.3, 20, trials=150), [0, 0.02, 0.5, 0.98, 1]),
    ("trials_rare", "beta_binomial", one(-12, 1e-5, trials=10**6), [0, 5e-6, 1e-4]),
    ("trials_rare_and_wild", "beta_binomial", one(-25, 1, trials=10**7), [0, 1e-7, 1e-5]),
    ("trials_near_one", "beta_binomial", one(20, 0.01, trials=300), [0.9, 299 / 300, 1]),
    ("trials_too_wide_to_sum", "beta_binomial", one(-1, 0.02, model=0.1, trials=10**4), [0.01, 0.27, 0.8]),
    ("trials_huge", "beta_binomial", one(0.5, 0.1, trials=10**9), [0.125, 0.5, 0.875]),
]
# fmt: on


def main() -> None:
    cases = ",\n".join("  " + json.dumps(solve(*case)) for case in CASES)
    text = f'{{\n "probabilities": {json.dumps(PROBABILITIES)},\n "cases": [\n{cases}\n ]\n}}\n'
    Path(__file__).with_name("laws_golden.json").write_text(text)


if __name__ == "__main__":
    main()
