"""Bayesian Levenberg-Marquardt in JAX, each training one compiled loop. It follows src/rules/course.hpp."""

# mypy: allow-untyped-calls

import time
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.linalg import cho_solve, solve_triangular
from problem import ALPHA_RANGE, BETA_RANGE, FIRST_DAMPING, MAX_TRIALS, NEGLIGIBLE_NATS, Outcome, Problem, Schedule

jax.config.update("jax_enable_x64", True)


class Point(NamedTuple):
    weights: Array
    hidden: Array
    residuals: Array
    error: Array


class State(NamedTuple):
    point: Point
    sums: Array  # [J r]^T [J r]
    damping: Array
    alpha: Array
    beta: Array


class Trial(NamedTuple):
    number: Array
    damping: Array
    ended: Array
    accepted: Array
    point: Point


def train_one(schedule: Schedule, units: int, inputs: Array, targets: Array, start: Array) -> tuple[Array, Array]:
    """E_D and the log evidence after all steps."""
    size, rows, first = len(start), len(targets), units * len(inputs)
    identity = jnp.eye(size, dtype=start.dtype)

    def forward(weights: Array) -> Point:
        hidden = jnp.tanh(weights[:first].reshape(units, -1) @ inputs)
        residuals = weights[first:-1] @ hidden + weights[-1] - targets
        return Point(weights, hidden, residuals, residuals @ residuals / 2)

    def linearise(point: Point) -> Array:
        slopes = point.weights[first:-1, None] * (1 - point.hidden**2)
        first_layer = (slopes[:, None] * inputs).reshape(first, rows)
        jacobian = jnp.concatenate([first_layer, point.hidden, inputs[-1:], point.residuals[None]])
        return jacobian @ jacobian.T

    def factorise(state: State, shift: Array) -> Array:
        """All NaN if the matrix is not positive definite, which fails every test that follows."""
        return lax.linalg.cholesky(state.sums[:-1, :-1] + shift * identity, symmetrize_input=False)

    def update_precisions(state: State) -> tuple[Array, Array]:
        ridge, weights = state.alpha / state.beta, state.point.weights
        gamma = size - ridge * jnp.sum(solve_triangular(factorise(state, ridge), identity, lower=True) ** 2)
        alpha = jnp.clip(gamma / (weights @ weights), *ALPHA_RANGE)
        beta = jnp.clip((rows - gamma) / (2 * state.point.error), *BETA_RANGE)
        return jnp.where(jnp.isnan(gamma), state.alpha, alpha), jnp.where(jnp.isnan(gamma), state.beta, beta)

    def step(number: Array, state: State) -> State:
        alpha, beta = lax.cond(schedule.update_due(number), update_precisions, lambda s: (s.alpha, s.beta), state)
        ridge, here = alpha / beta, state.point
        gradient = state.sums[-1, :-1] + ridge * here.weights

        def attempt(trial: Trial) -> Trial:
            back = cho_solve((factorise(state, ridge + trial.damping), True), gradient)
            predicted = (trial.damping * (back @ back) + back @ gradient) / 2
            negligible = beta * predicted < NEGLIGIBLE_NATS
            moved = forward(here.weights - back)
            fall = here.error - moved.error + ridge * (here.weights @ here.weights - moved.weights @ moved.weights) / 2
            accepted = (fall > 0) & ~negligible
            relaxed = jnp.where(negligible, 0.2, jnp.maximum(0.2, 1 - (2 * fall / predicted - 1) ** 3))
            factor = jnp.where(accepted | negligible, relaxed, (3 << trial.number).astype(start.dtype))
            return Trial(trial.number + 1, trial.damping * factor, accepted | negligible, accepted, moved)

        untried = Trial(jnp.int32(0), state.damping, jnp.bool_(False), jnp.bool_(False), here)
        last = lax.while_loop(lambda trial: ~trial.ended & (trial.number < MAX_TRIALS), attempt, untried)
        point, sums = lax.cond(last.accepted, lambda: (last.point, linearise(last.point)), lambda: (here, state.sums))
        return State(point, sums, last.damping, alpha, beta)

    point = forward(start)
    sums = linearise(point)
    alpha, beta = (jnp.asarray(value, start.dtype) for value in (schedule.alpha, schedule.beta))
    end = lax.fori_loop(
        0, schedule.steps, step, State(point, sums, FIRST_DAMPING * sums.diagonal()[:-1].max(), alpha, beta)
    )
    ridge, weights = end.alpha / end.beta, end.point.weights
    log_det = 2 * jnp.log(factorise(end, ridge).diagonal()).sum()
    occam = size * jnp.log(ridge) - log_det - end.alpha * (weights @ weights)
    return end.point.error, (occam + rows * jnp.log(end.beta / (2 * np.pi))) / 2 - end.beta * end.point.error


@cache
def compiled(schedule: Schedule, units: int, products: str, *shapes: jax.ShapeDtypeStruct) -> tuple[Any, float]:
    start = time.perf_counter()
    function: Any = partial(train_one, schedule, units)
    if shapes[-1].ndim == 2:
        function = jax.vmap(function, in_axes=(None, None, 0))
    with jax.default_matmul_precision(products):
        program = jax.jit(function).lower(*shapes).compile()
    return program, time.perf_counter() - start


def train(problem: Problem, dtype: str, batch: int) -> Outcome:
    """`batch` networks at a time go through vmap; it must divide their number. One alone skips what it need not do."""
    dtype, products = ("float32", dtype) if dtype == "tensorfloat32" else (dtype, "highest")
    inputs, targets = jnp.asarray(problem.inputs, dtype), jnp.asarray(problem.targets, dtype)
    batches = problem.starts if batch == 1 else problem.starts.reshape(-1, batch, problem.starts.shape[1])
    starts = [jnp.asarray(weights, dtype) for weights in batches]
    shapes = (jax.ShapeDtypeStruct(array.shape, array.dtype) for array in (inputs, targets, starts[0]))
    program, compile_seconds = compiled(problem.schedule, problem.units, products, *shapes)
    start = time.perf_counter()
    results = jax.block_until_ready([program(inputs, targets, weights) for weights in starts])
    seconds = time.perf_counter() - start
    errors, log_evidences = (np.ravel(column).tolist() for column in zip(*results, strict=True))
    return Outcome(seconds, errors, log_evidences, compile_seconds)
