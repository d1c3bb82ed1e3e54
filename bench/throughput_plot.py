"""Plots the JSON that the throughput benchmark wrote: a panel for each optimiser and number of rows."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

OPTIMIZERS = {"lm": "Levenberg-Marquardt", "cg": "Conjugate gradient"}
BACKENDS = {"cuda": ("cuda", "#009e73"), "cpu": ("cpu, one core", "#0072b2"), "reference": ("reference", "#777777")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, help="such as throughput.png or throughput.svg")
    arguments = parser.parse_args()
    report = json.loads(arguments.results.read_text())

    row_counts = sorted({result["rows"] for result in report["results"]})
    ticks = sorted({result["population"] for result in report["results"]})
    figure = Figure(figsize=(2.5 + 3.2 * len(row_counts), 7), layout="constrained")
    panels = figure.subplots(len(OPTIMIZERS), len(row_counts), sharex=True, sharey=True, squeeze=False)
    for line, (optimizer, title) in zip(panels, OPTIMIZERS.items(), strict=True):
        for panel, rows in zip(line, row_counts, strict=True):
            panel.set(title=f"{title}, {rows:,} rows", xscale="log", yscale="log")
            panel.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
            panel.set_xticks([], minor=True)
            panel.grid(alpha=0.3)
            for backend, (label, colour) in BACKENDS.items():
                points = [
                    (result["population"], result["networks_per_second"], result["sample"])
                    for result in report["results"]
                    if (result["optimizer"], result["rows"], result["backend"]) == (optimizer, rows, backend)
                ]
                if points:
                    populations, rates, _ = zip(*points, strict=True)
                    fills = [colour if sample == population else "white" for population, _, sample in points]
                    panel.plot(populations, rates, color=colour, label=label)
                    panel.scatter(populations, rates, facecolors=fills, edgecolors=colour, zorder=3)
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="outside right center")
    figure.supxlabel("Population (hollow: timed on a sample)")
    figure.supylabel("Networks trained a second")
    machine = report["machine"]
    figure.suptitle(f"{machine['simd_target']} core; {', '.join(machine.get('gpus', ['no GPU']))}")
    figure.savefig(arguments.picture, dpi=120)


if __name__ == "__main__":
    main()
