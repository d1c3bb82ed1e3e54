"""Test functions of computer experiments, most in the forms of Surjanovic and Bingham's library."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Function:
    formula: Callable[..., Array]
    ranges: list[tuple[float, float]]

    def inputs(self, unit_cube: Array) -> Array:
        low, high = np.array(self.ranges).T
        return low + unit_cube * (high - low)

    def __call__(self, inputs: Array) -> Array:
        return self.formula(*inputs.T)


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    ratio = log(r / rw)
    return 2 * pi * tu * (hu - hl) / (ratio * (1 + 2 * length * tu / (ratio * rw**2 * kw) + tu / tl))


def piston(mass, area, v0, k, p0, ta, t0):
    force = p0 * area + 19.62 * mass - k * v0 / area
    gas = p0 * v0 * ta / t0
    volume = area / (2 * k) * (sqrt(force**2 + 4 * k * gas) - force)
    return 2 * pi * sqrt(mass / (k + area**2 * gas / volume**2))


def wing_weight(area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint):
    c = cos(np.radians(sweep))
    shape = (aspect / c**2) ** 0.6 * taper**0.04 * (100 * thickness / c) ** -0.3
    return 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49 + area * paint


def otl_circuit(rb1, rb2, rf, rc1, rc2, beta):
    gain = beta * (rc2 + 9)
    return ((12 * rb2 / (rb1 + rb2) + 0.74) * gain + 11.35 * rf + 0.74 * rf * gain / rc1) / (gain + rf)


def branin(a, b):
    return (b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10


def ishigami(a, b, c):
    return sin(a) + 7 * sin(b) ** 2 + 0.1 * c**4 * sin(a)


def hartmann6(*x):
    rates = [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
    centres = 1e-4 * np.array(
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    )
    return -exp(-((np.column_stack(x)[:, None] - centres) ** 2 * rates).sum(axis=2)) @ [1, 1.2, 3, 3.2]


def friedman(a, b, c, d, e):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def robot_arm(*x):
    angles, lengths = np.cumsum(x[:4], axis=0), np.array(x[4:])
    return np.hypot((lengths * cos(angles)).sum(axis=0), (lengths * sin(angles)).sum(axis=0))


def dette_pepelyshev(a, b, c):
    return 4 * (a - 2 + 8 * b - 8 * b**2) ** 2 + (3 - 4 * b) ** 2 + 16 * sqrt(c + 1) * (2 * c - 1) ** 2


def park(a, b, c, d):
    return (sqrt(a**2 + (b + c**2) * d) - a) / 2 + (a + 3 * d) * exp(1 + sin(c))


def currin(a, b):
    return (1 - exp(-0.5 / b)) * np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)


def franke(a, b):
    a, b = 9 * a, 9 * b
    peaks = 0.75 * exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.5 * exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
    return peaks + 0.75 * exp(-((a + 1) ** 2) / 49 - (b + 1) / 10) - 0.2 * exp(-((a - 4) ** 2) - (b - 7) ** 2)


def gramacy_lee(a, b, c, d, _idle, _also_idle):
    return exp(sin((0.9 * (a + 0.48)) ** 10)) + b * c + d


def camel(a, b):
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def rosenbrock(*x):
    return sum(100 * (b - a**2) ** 2 + (a - 1) ** 2 for a, b in zip(x, x[1:], strict=False))


def sobol_g(*x):
    return np.prod([(abs(4 * value - 2) + index) / (1 + index) for index, value in enumerate(x)], axis=0)


def lim(a, b):
    return ((30 + 5 * a * sin(5 * a)) * (4 + exp(-5 * b)) - 100) / 6


def impedance(resistance, frequency, inductance, capacitance):
    return np.hypot(resistance, frequency * inductance - 1 / (frequency * capacitance))


def phase(resistance, frequency, inductance, capacitance):
    return np.arctan((frequency * inductance - 1 / (frequency * capacitance)) / resistance)


def spring(mass, first, second, limit, duration, force):
    rate = sqrt((first + second) / mass)
    return 3 * limit - abs(2 * force / (mass * rate**2) * sin(rate * duration / 2))


def welch(*x):
    slopes = {2: 0.05, 3: 0.08, 5: 1, 6: -0.03, 7: 0.03, 9: -0.09, 10: -0.01, 11: -0.07}
    slopes |= {14: -0.04, 15: 0.06, 17: -0.01, 18: -0.03, 19: -5}
    curved = 5 * x[11] / (1 + x[0]) + 5 * (x[3] - x[19]) ** 2 + 40 * x[18] ** 3 + 0.25 * x[12] ** 2
    return curved + sum(slope * x[number - 1] for number, slope in slopes.items())


def fading(*x):
    """Each input matters a little less than the one before."""
    return sum(0.75**index * sin(3 * value + index) for index, value in enumerate(x)) + x[0] * x[5]


def oscillator(damping, frequency, amplitude, offset):
    """A damped step response at 50 times: a row of outputs for each run."""
    times = np.linspace(0.1, 5, 50)[:, None]
    return (offset + amplitude * (1 - exp(-damping * times) * cos(frequency * times))).T


# The constants marked "Tuned on surrogates" were chosen on these, and on MORE_TUNING.
TUNING = {
    "borehole": Function(
        borehole,
        [(0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110), (63.1, 116), (700, 820), (1120, 1680), (9855, 12045)],
    ),
    "piston": Function(
        piston, [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (9e4, 1.1e5), (290, 296), (340, 360)]
    ),
    "wing_weight": Function(
        wing_weight,
        [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45)]
        + [(0.5, 1), (0.08, 0.18), (2.5, 6), (1700, 2500), (0.025, 0.08)],
    ),
    "otl_circuit": Function(otl_circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
    "branin": Function(branin, [(-5, 10), (0, 15)]),
    "ishigami": Function(ishigami, [(-pi, pi)] * 3),
    "hartmann6": Function(hartmann6, [(0, 1)] * 6),
}

CIRCUIT = [(1, 100), (40 * pi, 560 * pi), (0, 1), (1e-6, 11e-6)]
MORE_TUNING = {
    "camel": Function(camel, [(-2, 2), (-1, 1)]),
    "rosenbrock": Function(rosenbrock, [(-2, 2)] * 4),
    "sobol_g": Function(sobol_g, [(0, 1)] * 5),
    "lim": Function(lim, [(0, 1)] * 2),
    "impedance": Function(impedance, CIRCUIT),
    "phase": Function(phase, CIRCUIT),
    "spring": Function(spring, [(0.7, 1.3), (0.6, 1.4), (0.05, 0.15), (0.3, 0.7), (0.4, 1.6), (0.4, 1.6)]),
    "welch": Function(welch, [(-0.5, 0.5)] * 20),
    "fading": Function(fading, [(0, 1)] * 14),
}

# Nothing may be tuned on these.
HELD_OUT = {
    "friedman": Function(friedman, [(0, 1)] * 5),
    "robot_arm": Function(robot_arm, [(0, 2 * pi)] * 4 + [(0, 1)] * 4),
    "dette_pepelyshev": Function(dette_pepelyshev, [(0, 1)] * 3),
    "park": Function(park, [(0, 1)] * 4),
    "currin": Function(currin, [(0, 1)] * 2),
    "franke": Function(franke, [(0, 1)] * 2),
    "gramacy_lee": Function(gramacy_lee, [(0, 1)] * 6),
}

CURVE = Function(oscillator, [(0.3, 1.2), (1.5, 3), (0.5, 2), (-0.5, 0.5)])
