"""Draws the picture of docs/calibration.md, in the folder where its commands ran: python plot.py calibration.png."""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evinet


def main() -> None:
    model = evinet.load("curve.json")
    standards, samples = pd.read_csv("standards.csv"), pd.read_csv("samples.csv")
    answers = samples.assign(**model.invert(samples.absorbance, "protein"))
    grid = pd.DataFrame({"protein": np.linspace(0, standards.protein.max(), 200)})
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    panel = figure.subplots()
    panel.fill_between(grid.protein, *model.predict_interval(grid), color="#cce3f0", label="95% of readings")
    panel.plot(grid.protein, model.predict(grid), color="#0072b2", linewidth=1, label="curve")
    panel.plot(standards.protein, standards.absorbance, "k.", markersize=4, label="standards")
    for own in answers.itertuples():
        if own.protein_flag:
            panel.axhline(own.absorbance, color="#d55e00", linewidth=1, linestyle=":")
        else:
            panel.plot([0, own.protein_mean], [own.absorbance] * 2, color="#d55e00", linewidth=1)
            panel.fill_between([own.protein_lower, own.protein_upper], 0, own.absorbance, color="#d55e0040", lw=0)
        panel.text(15, own.absorbance + 0.02, f"{own.sample}  {own.protein_flag}", color="#d55e00")
    panel.set(xlabel="Protein, µg/mL", ylabel="Absorbance", xlim=(-20, 2050), ylim=(0, 1.9))
    panel.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
