#!/usr/bin/env python3
"""Writes pumps.csv and later.csv, the made-up service logs of docs/classification.md, as untidy as real ones are."""

import math
import random
from datetime import date, timedelta
from pathlib import Path

HEADER = "Pump;Installed;Site;Seal;Vibration;Temperature;Failed"
SITES = ("North", "South", "Harbour")
SEALS = {"rubber": 1.2, "ceramic": 0.0, "carbon": -0.5}  # What each adds to the log odds of a failure.


def chance_of_failure(seal: str, vibration: float, temperature: float) -> float:
    """Heat does harm only above 70 °C. The site and the date have no effect."""
    log_odds = -6.3 + SEALS[seal] + 0.9 * vibration + 0.25 * max(temperature - 70, 0)
    return 1 / (1 + math.exp(-log_odds))


def record(number: int, rng: random.Random) -> str:
    installed = date(2015, 1, 1) + timedelta(days=rng.randrange(3000))
    site, seal = rng.choice(SITES), rng.choice(list(SEALS))
    vibration, temperature = rng.uniform(0.5, 8), rng.uniform(40, 90)
    failed = rng.random() < chance_of_failure(seal, vibration, temperature)
    cells = [
        f"P-{number:04}",
        f"{installed:%d.%m.%Y}",
        site.upper() if rng.random() < 0.05 else site,
        seal,
        "not read" if rng.random() < 0.05 else f"{vibration:.1f}".replace(".", ","),
        "999" if rng.random() < 0.04 else f"{temperature:.0f}",
        "yes" if failed else "no",
    ]
    return ";".join(cells)


def main() -> None:
    rng = random.Random(1)
    for name, numbers in ("pumps.csv", range(1, 501)), ("later.csv", range(501, 1501)):
        lines = ["Pump inspections, and failures in the year after", HEADER, *(record(own, rng) for own in numbers)]
        Path(name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
