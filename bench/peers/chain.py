"""A leg of a chain over a wide network, as src/rules/chain.hpp has it, and Evinet's run of it."""

import json
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from problem import Array

UNITS = 32
TAPS = 3


@dataclass(frozen=True)
class Block:
    first: int
    count: int
    scale: float
    log_sd: float = 0
    middle: int = -1
    step_scale: float = 0


@dataclass(frozen=True)
class Leg:
    steps: int
    batches: int
    worth: float
    key: int = 1
    step_size: float = 0.04
    friction: float = 0.4


@dataclass(frozen=True)
class Chain:
    """Every input is a number with as many slots. Several outputs are classes."""

    places: Array  # Inputs by rows.
    targets: Array  # Outputs by rows.
    line: Array
    blocks: list[Block]
    position: Array
    leg: Leg

    @property
    def weights(self) -> int:
        return UNITS * sum(block.count for block in self.blocks)

    @property
    def operations(self) -> float:
        """The multiplications and additions of the gradients by the weights, and nothing else of a step."""
        inputs, rows = self.places.shape
        multiply_adds = UNITS * (4 * inputs + 3 * UNITS + 3 * TAPS * len(self.targets))
        return float(2 * multiply_adds * rows * self.leg.steps / self.leg.batches)


@dataclass(frozen=True)
class Sampled:
    seconds: float
    position: list[float]
    peak: float = 0  # The core's floating-point operations a second.


def make_chain(inputs: int, slots: int, outputs: int, batch_rows: int, steps: int) -> Chain:
    generator = np.random.default_rng(0)
    batches = 4
    shares = generator.uniform(size=(inputs, batches * batch_rows))
    signals = np.sin(generator.normal(size=(outputs, inputs)) @ (shares - 0.5) * 8 / inputs**0.5)
    noisy = signals + 0.3 * generator.normal(size=signals.shape)
    targets = noisy if outputs == 1 else np.eye(outputs)[noisy.argmax(axis=0)].T
    scale = inputs**-0.5
    blocks = [Block(slots * index, slots, scale, 1, slots // 2, scale / slots**0.5) for index in range(inputs)]
    for count, own, log_sd in [(2, 0.5, 0), (UNITS, 0.35, 1), *[(outputs, 0.1, 1)] * TAPS, (1, 1, 0)]:
        blocks.append(Block(blocks[-1].first + blocks[-1].count, count, own, log_sd))
    weights = UNITS * (blocks[-1].first + 1)
    position = np.append(generator.normal(size=weights), np.zeros(2 * len(blocks) + 2))
    line = np.tile(np.linspace(-2, 2, slots), inputs)
    return Chain(shares * (slots - 1), targets, line, blocks, position, Leg(steps, batches, batches))


def run_evinet(build: Path, chain: Chain, repeats: int) -> Sampled:
    given = json.dumps(asdict(chain) | {"repeats": repeats}, default=np.ndarray.tolist)
    return Sampled(**json.loads(subprocess.check_output([build / "bench_evinet_sampler"], input=given, text=True)))
