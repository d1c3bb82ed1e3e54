"""Draws the picture of docs/surrogates.md, in the folder where its commands ran: python plot.py surrogate.png."""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from simulate import distance

import evinet

THROW = {"speed": 45, "wind": -5, "mass": 58}
MODELS = {"first.json": "30 runs", "ball.json": "60 runs"}


def main() -> None:
    throws = pd.DataFrame({"angle": np.linspace(15, 70, 111), **THROW})
    truth = [distance(**throw) for throw in throws.to_dict("records")]
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, (path, title) in zip(panels, MODELS.items(), strict=True):
        model = evinet.load(path)
        panel.fill_between(throws.angle, *model.predict_interval(throws), color="#cce3f0", label="95% interval")
        panel.plot(throws.angle, model.predict(throws), color="#0072b2", label="surrogate")
        panel.plot(throws.angle, truth, "k--", label="simulation")
        panel.set(title=title, xlabel="Angle, degrees")
    panels[0].set_ylabel("Distance at {speed} m/s into the wind, m".format(**THROW))
    panels[1].legend(loc="lower left", frameon=False)
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
