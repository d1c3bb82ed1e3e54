#!/usr/bin/env python3
"""The simulation of docs/surrogates.md: how far a ball flies through the air.

It reads a plan that `evinet suggest` wrote, and prints each run's settings and its distance in metres.
"""

import csv
import math
import sys

SETTINGS = ("speed", "angle", "wind", "mass")
GRAVITY = 9.81
DRAG = 0.001  # Newtons at 1 m/s, about those of a tennis ball.
STEP = 0.005  # Seconds.


def distance(speed: float, angle: float, wind: float, mass: float) -> float:
    """Speeds are in m/s, the angle in degrees and the mass in grams. A positive wind blows from behind."""
    x = y = 0.0
    forward, up = speed * math.cos(math.radians(angle)), speed * math.sin(math.radians(angle))
    while True:
        braking = DRAG * math.hypot(forward - wind, up) / (mass / 1000)
        forward -= STEP * braking * (forward - wind)
        up -= STEP * (GRAVITY + braking * up)
        if y + STEP * up < 0:
            return x - forward * y / up
        x += STEP * forward
        y += STEP * up


def main() -> None:
    with open(sys.argv[1], newline="") as plan:
        for run in csv.DictReader(plan):
            settings = [run[name] for name in SETTINGS]
            print(*settings, f"{distance(*map(float, settings)):.3f}", sep=",")


if __name__ == "__main__":
    main()
