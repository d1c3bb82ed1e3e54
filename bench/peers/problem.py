"""What every trainer of the speed benchmark is given, and the constants of Evinet's training rules."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

INPUTS = 8

# As in src/rules/damping.hpp and evidence.hpp. tests/python/test_bench_peers.py holds the copies to Evinet's results.
MAX_TRIALS = 6
FIRST_DAMPING = 1e-2
NEGLIGIBLE_NATS = 1e-7
ALPHA_RANGE = (1e-4, 1e6)
BETA_RANGE = (1e-4, 1e8)


@dataclass(frozen=True)
class Schedule:
    steps: int
    warm_up: int = 10
    update_every: int = 3
    alpha: float = 0.1
    beta: float = 100

    def update_due(self, step: Any) -> Any:
        return (step >= self.warm_up) & ((step - self.warm_up) % self.update_every == 0)


@dataclass(frozen=True)
class Problem:
    """Networks of one tanh layer. A start holds each unit's weights and bias, and then the output's."""

    inputs: Array  # Inputs by rows, and then a row of ones.
    targets: Array
    starts: Array  # Networks by weights.
    units: int
    schedule: Schedule

    def write(self, path: Path) -> None:
        arrays = {"inputs": self.inputs[:-1].tolist(), "targets": self.targets.tolist(), "starts": self.starts.tolist()}
        path.write_text(json.dumps({**arrays, "units": self.units, **asdict(self.schedule)}))


@dataclass(frozen=True)
class Outcome:
    seconds: float
    errors: list[float]  # Each network's E_D: half its sum of squared errors.
    log_evidences: list[float]  # Empty if the trainer computes none.
    compile_seconds: float = 0


def make_problem(weights: int, rows: int, networks: int, steps: int) -> Problem:
    """The target is a sum of waves that even the largest network has to work at, with noise of sd 0.1."""
    generator = np.random.default_rng(0)
    waves = 0.4 * generator.normal(size=(12, INPUTS + 1))
    inputs = np.vstack([generator.normal(size=(INPUTS, rows)), np.ones(rows)])
    signal = np.sin(waves @ inputs).sum(axis=0)
    targets = (signal - signal.mean()) / signal.std() + 0.1 * generator.normal(size=rows)
    units = max(1, round(weights / (INPUTS + 2)))
    unit_scales = np.append(np.full(INPUTS, INPUTS**-0.5), 1)
    scales = np.concatenate([np.tile(unit_scales, units), np.full(units, 0.1 * units**-0.5), [0.1]])
    return Problem(inputs, targets, scales * generator.normal(size=(networks, len(scales))), units, Schedule(steps))
