"""The leg of chain.py in JAX, as one compiled loop in float. It follows src/rules/chain.hpp, noise included."""

# mypy: allow-untyped-calls

import timeit

import jax
import jax.numpy as jnp
import numpy as np
from chain import TAPS, UNITS, Chain, Sampled
from jax import Array, lax

INPUTS_LOG_SD = 0.5
OUTER_STRIDE = 5
MASS_MEMORY = 1000
SCALE_HASTE = 2


def derive_key(key: int, *parts: int) -> np.uint32:
    def scramble(x: int) -> int:
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
            x = (x ^ (x >> shift)) * factor % 2**64
        return x ^ (x >> 31)

    for part in parts:
        key = scramble(scramble((key + 0x9E3779B97F4A7C15) % 2**64) ^ part)
    return np.uint32(key % 2**32)


def noise(key: Array, count: int) -> Array:
    bits = (key + jnp.arange(count, dtype=jnp.uint32)) * np.uint32(0x9E3779B1)
    bits = (bits ^ (bits >> 15)) * np.uint32(0x85EBCA77)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE3D)
    return bits.astype(jnp.int32).astype(jnp.float32) * (3**0.5 * 2**-31)


def unit(z: Array) -> Array:
    slope = jnp.clip(z / 2 + 0.5, 0, 1)
    return slope * (z + 1 - slope) - 0.25


def weights_at(chain: Chain, position: Array) -> list[Array]:
    """All the slots, and then each other block."""
    inputs, first = len(chain.places), chain.blocks[0]
    rows = position[: chain.weights].reshape(-1, UNITS)
    logs = position[chain.weights :].reshape(-1, 2)
    own = rows[: len(chain.line)].reshape(inputs, first.count, UNITS)
    factors = jnp.exp(first.log_sd * logs[:inputs, 0] + INPUTS_LOG_SD * logs[-1, 0])[:, None, None]
    steps = first.step_scale * jnp.exp(logs[:inputs, 1] + logs[-1, 1])[:, None, None]
    to, source = np.indices((first.count, first.count))
    walk = ((first.middle < source) & (source <= to)) | ((to <= source) & (source < first.middle))
    walk = (walk * np.where((source == 0) | (source == first.count - 1), OUTER_STRIDE, 1)).astype(np.float32)
    line = chain.line.reshape(inputs, -1, 1).astype(np.float32)
    slots = factors * (first.scale * line * own[:, first.middle, None] + steps * (walk @ own))
    return [slots.reshape(-1, UNITS)] + [
        block.scale * jnp.exp(block.log_sd * logs[index, 0]) * rows[block.first : block.first + block.count]
        for index, block in enumerate(chain.blocks[inputs:], inputs)
    ]


def sample(chain: Chain, form: str, repeats: int) -> Sampled:
    """The slots are read by indexing (`gather`), or as a product with each row's shares of them (`dense`)."""
    leg, outputs, count = chain.leg, len(chain.targets), chain.blocks[0].count
    places = chain.places.T.reshape(leg.batches, -1, len(chain.places)).astype(np.float32)
    if form == "dense":
        shares = np.maximum(1 - np.abs(places[..., None] - np.arange(count, dtype=np.float32)), 0)
        located = [shares.reshape(*places.shape[:2], -1)]
    else:
        lower = np.minimum(places.astype(np.int32), count - 2)
        located = [lower + count * np.arange(len(chain.places)), (places - lower)[..., None].astype(np.float32)]

    def error(position: Array, targets: Array, *at: Array) -> Array:
        slots, biases, second, *taps, output_biases = weights_at(chain, position)
        z = at[0] @ slots if form == "dense" else ((1 - at[1]) * slots[at[0]] + at[1] * slots[at[0] + 1]).sum(axis=1)
        z += biases[0]
        layers = [z, unit(z), unit(unit(z) @ second + biases[1])]
        y = output_biases[0, :outputs] + sum(layers[tap] @ taps[tap].T for tap in range(TAPS))
        return leg.worth * jnp.sum((y - targets) ** 2 / 2 if outputs == 1 else -targets * jax.nn.log_softmax(y))

    size = len(chain.position)
    kept = float(np.exp(-leg.friction * leg.step_size))
    haste = np.where(np.arange(size) < chain.weights, 1, SCALE_HASTE).astype(np.float32)

    @jax.jit
    def run(start: Array, keys: Array, *batches: Array) -> Array:
        def step(number: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            position, momentum, information = state
            gradient = jax.grad(error)(position, *(own[number % leg.batches] for own in batches))
            information += (gradient**2 / leg.worth - information) / jnp.minimum(number + 1, MASS_MEMORY)
            reach = haste * leg.step_size * lax.rsqrt(1 + information)
            momentum = (
                kept * momentum - reach * (gradient + position) + (1 - kept**2) ** 0.5 * noise(keys[number], size)
            )
            return position + reach * momentum, momentum, information

        end: Array = lax.fori_loop(0, leg.steps, step, (start, noise(keys[-1], size), jnp.zeros_like(start)))[0]
        return end

    keys = [derive_key(leg.key, step) for step in range(leg.steps)] + [derive_key(leg.key, 0, 0)]
    targets = chain.targets.T.reshape(leg.batches, -1, outputs).astype(np.float32)
    arguments = [jnp.asarray(own) for own in (chain.position.astype(np.float32), np.array(keys), targets, *located)]
    position = run(*arguments).tolist()
    return Sampled(min(timeit.repeat(lambda: run(*arguments).block_until_ready(), number=1, repeat=repeats)), position)
