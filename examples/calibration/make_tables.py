#!/usr/bin/env python3
"""Writes standards.csv and samples.csv, the readings of the made-up protein assay of docs/calibration.md."""

import math
import random
from pathlib import Path

STANDARDS = (0, 125, 250, 500, 750, 1000, 1250, 1500, 1750, 2000)
#: The true amounts, which the guide sets out to find.
SAMPLES = {"A": 180, "B": 640, "C": 1600, "D": 5000}
NOISE = 0.012


def absorbance(protein: float) -> float:
    """The dye runs short as the protein, in µg/mL, rises."""
    return 0.05 + 1.7 * (1 - math.exp(-protein / 1400))


def main() -> None:
    rng = random.Random(1)

    def reading(protein: float) -> str:
        return f"{rng.gauss(absorbance(protein), NOISE):.3f}"

    standards = [f"{protein},{reading(protein)}\n" for protein in STANDARDS for _ in range(3)]
    Path("standards.csv").write_text("protein,absorbance\n" + "".join(standards))
    samples = [f"{name},{reading(protein)}\n" for name, protein in SAMPLES.items()]
    Path("samples.csv").write_text("sample,absorbance\n" + "".join(samples))


if __name__ == "__main__":
    main()
