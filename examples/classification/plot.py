"""Draws the picture of docs/classification.md, where its commands ran: python plot.py classification.png."""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

COLOURS = "viridis"


def main() -> None:
    pumps = pd.read_csv("later.csv", skiprows=1, sep=";", decimal=",", na_values=["not read", 999])
    chance = pd.read_csv("risks.csv").Failed_p_yes
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    places, promises = figure.subplots(1, 2, width_ratios=(4, 3))
    dots = places.scatter(pumps.Vibration, pumps.Temperature, c=chance, s=12, cmap=COLOURS, vmin=0, vmax=1)
    figure.colorbar(dots, label="Predicted chance of failure")
    places.set(xlabel="Vibration, mm/s", ylabel="Temperature, °C")
    groups = pd.DataFrame({"chance": chance, "failed": pumps.Failed == "yes"}).groupby(np.floor(5 * chance))
    means, errors = groups.mean(), groups.failed.sem()
    promises.plot([0, 1], [0, 1], "--", color="0.6", label="perfect")
    promises.errorbar(means.chance, means.failed, 2 * errors, fmt="o", color="#0072b2", label="new pumps, in groups")
    promises.set(xlabel="Predicted chance of failure", ylabel="Share that failed", xlim=(0, 1), ylim=(0, 1))
    promises.legend(loc="lower right", frameon=False)
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
