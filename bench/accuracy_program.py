"""Runs the command on one split of a data set, on one thread."""

import json
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from accuracy_sets import CERTIFIED_NOISE, DataSet
from measuring import children_cpu_seconds

SIZES = ["weights", "hidden_units", "total_weights", "cpu_seconds"]


@dataclass(frozen=True)
class Evinet:
    program: Path
    options: tuple[str, ...]

    @property
    def name(self) -> str:
        return shlex.join(["evinet", *self.options])

    def identity(self) -> list[bytes]:
        """Most of the program is in the libraries beside it."""
        return [path.read_bytes() for path in (self.program, *sorted(self.program.parent.glob("libevinet*.so")))]

    def call(self, command: str, data: DataSet, *arguments: str) -> dict[str, Any]:
        task = "classification" if data.kind == "classes" else "regression"
        line = [str(self.program), command, str(data.path), "--target", data.target, "--task", task, *arguments]
        before = children_cpu_seconds()
        output = subprocess.check_output([*line, "--threads", "1", "--json", "--quiet", *self.options])
        return {**json.loads(output), "cpu_seconds": children_cpu_seconds() - before}

    def run(self, data: DataSet, split: int) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            if data.kind == "noise":
                fit = self.call("fit", data, "--out", f"{folder}/model.json")
                return {"noise_ratio": fit["noise_sd"][0] / CERTIFIED_NOISE[data.name]} | {k: fit[k] for k in SIZES}
            np.savetxt(f"{folder}/split.txt", [data.tests[split]], fmt="%d")
            result = self.call("cv", data, "--splits", f"{folder}/split.txt")
            return {**result["splits"][0], "cpu_seconds": result["cpu_seconds"]}
