"""Draws the picture of docs/campaigns.md from the runs of its campaign: python plot.py runs.csv campaign.png."""

import sys

import pandas as pd
from matplotlib.figure import Figure

COLOURS = {"water": "#0072b2", "ethanol": "#e69f00", "toluene": "#009e73"}
FIRST_RUNS = 8
MOST_IMPURITY = 8


def main() -> None:
    runs = pd.read_csv(sys.argv[1])
    runs.index += 1
    runs["allowed"] = runs.impurity <= MOST_IMPURITY
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    progress, places = figure.subplots(1, 2)
    progress.axvspan(0.5, FIRST_RUNS + 0.5, color="0.93", label="first design")
    progress.step(runs.index, runs["yield"].where(runs.allowed, 0).cummax(), "0.4", where="post", label="best so far")
    for solvent, own in runs.groupby("solvent"):
        faces = [COLOURS[solvent] if allowed else "white" for allowed in own.allowed]
        style = {"facecolors": faces, "edgecolors": COLOURS[solvent], "zorder": 3}
        progress.scatter(own.index, own["yield"], **style)
        places.scatter(own.temp, own.hours, **style)
        places.plot([], [], "o", color=COLOURS[solvent], label=solvent)
    progress.set(xlabel="Run (hollow: too impure)", ylabel="Yield, %", ylim=(0, 100))
    places.set(xlabel="Temperature, °C", ylabel="Hours", xlim=(27, 113), ylim=(0, 8.5))
    progress.legend(loc="lower right", frameon=False)
    places.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(sys.argv[2], dpi=100)


if __name__ == "__main__":
    main()
