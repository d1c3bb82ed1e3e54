"""Bayesian Levenberg-Marquardt in NumPy, calling BLAS and LAPACK directly. It follows src/rules/course.hpp."""

import math
import time

import numpy as np
from problem import ALPHA_RANGE, BETA_RANGE, FIRST_DAMPING, MAX_TRIALS, NEGLIGIBLE_NATS, Array, Outcome, Problem
from scipy.linalg import get_blas_funcs, get_lapack_funcs

CHUNK_ROWS = 1024  # A chunk of the Jacobian stays in cache.


class Trainer:
    def __init__(self, problem: Problem, dtype: str) -> None:
        self.schedule, self.units = problem.schedule, problem.units
        self.inputs, self.targets = problem.inputs.astype(dtype), problem.targets.astype(dtype)
        self.size, self.rows = problem.starts.shape[1], len(self.targets)
        self.first = self.units * len(self.inputs)  # Weights of the hidden layer.
        (self.syrk,) = get_blas_funcs(["syrk"], dtype=dtype)
        self.posv, self.potrf, self.trtri = get_lapack_funcs(["posv", "potrf", "trtri"], dtype=dtype)
        chunks = math.ceil(self.rows / CHUNK_ROWS)
        edges = np.linspace(0, self.rows, chunks + 1).astype(int)
        self.chunks = [slice(begin, end) for begin, end in zip(edges[:-1], edges[1:], strict=True)]
        # The transposed Jacobian, with the residuals as one more row, for each length of chunk.
        self.jacobians = {length: np.ones((self.size + 1, length), dtype) for length in np.diff(edges)}

    def forward(self, weights: Array) -> tuple[Array, Array, float]:
        hidden = weights[: self.first].reshape(self.units, -1) @ self.inputs
        np.tanh(hidden, out=hidden)
        residuals = weights[self.first : -1] @ hidden
        residuals += weights[-1]
        residuals -= self.targets
        return hidden, residuals, float(residuals @ residuals) / 2

    def linearise(self, weights: Array, hidden: Array, residuals: Array) -> tuple[Array, Array]:
        """The lower triangle of J^T J, and J^T r."""
        slopes = weights[self.first : -1, None] * (1 - hidden * hidden)
        sums = np.zeros((self.size + 1, self.size + 1), weights.dtype, order="F")
        for rows in self.chunks:
            jacobian = self.jacobians[rows.stop - rows.start]
            first_layer = jacobian[: self.first].reshape(self.units, len(self.inputs), -1)
            np.multiply(slopes[:, None, rows], self.inputs[:, rows], out=first_layer)
            jacobian[self.first : -2] = hidden[:, rows]
            jacobian[-1] = residuals[rows]
            self.syrk(1, jacobian.T, beta=1, c=sums, trans=1, lower=1, overwrite_c=1)
        return sums[:-1, :-1], sums[-1, :-1]

    def shifted(self, curvature: Array, shift: float) -> Array:
        matrix = curvature.copy(order="F")
        matrix.ravel(order="F")[:: self.size + 1] += shift
        return matrix

    def laplace(self, curvature: Array, ridge: float) -> tuple[float, float]:
        """gamma and ln |C + ridge I|; NaN if the factorisation fails."""
        factor, failed = self.potrf(self.shifted(curvature, ridge), lower=1, overwrite_a=1, clean=0)
        if failed:
            return math.nan, math.nan
        log_det = 2 * float(np.log(factor.diagonal()).sum())
        inverse = self.trtri(factor, lower=1, overwrite_c=1)[0].ravel(order="F")
        return self.size - ridge * float(inverse @ inverse), log_det

    def train(self, weights: Array) -> tuple[float, float]:
        """E_D and the log evidence after all steps."""
        alpha, beta = self.schedule.alpha, self.schedule.beta
        hidden, residuals, error = self.forward(weights)
        squares = float(weights @ weights)
        curvature, slope = self.linearise(weights, hidden, residuals)
        damping = FIRST_DAMPING * float(curvature.diagonal().max())
        for step in range(self.schedule.steps):
            if self.schedule.update_due(step) and math.isfinite(gamma := self.laplace(curvature, alpha / beta)[0]):
                alpha = min(max(gamma / squares, ALPHA_RANGE[0]), ALPHA_RANGE[1])
                beta = min(max((self.rows - gamma) / (2 * error), BETA_RANGE[0]), BETA_RANGE[1])
            ridge = alpha / beta
            gradient = slope + ridge * weights
            for trial in range(MAX_TRIALS):
                _, back, failed = self.posv(self.shifted(curvature, ridge + damping), gradient, lower=1, overwrite_a=1)
                if not failed:
                    predicted = (damping * float(back @ back) + float(back @ gradient)) / 2
                    if beta * predicted < NEGLIGIBLE_NATS:
                        damping *= 0.2
                        break
                    moved = weights - back
                    hidden, residuals, moved_error = self.forward(moved)
                    moved_squares = float(moved @ moved)
                    fall = error - moved_error + ridge * (squares - moved_squares) / 2
                    if fall > 0:
                        damping *= max(0.2, 1 - (2 * fall / predicted - 1) ** 3)
                        weights, error, squares = moved, moved_error, moved_squares
                        curvature, slope = self.linearise(weights, hidden, residuals)
                        break
                damping *= 3 << trial
        log_det = self.laplace(curvature, alpha / beta)[1]
        occam = self.size * math.log(alpha / beta) - log_det - alpha * squares
        return error, (occam + self.rows * math.log(beta / (2 * math.pi))) / 2 - beta * error


def train(problem: Problem, dtype: str) -> Outcome:
    start = time.perf_counter()
    trainer = Trainer(problem, dtype)
    errors, log_evidences = zip(*map(trainer.train, problem.starts.astype(dtype)), strict=True)
    return Outcome(time.perf_counter() - start, list(errors), list(log_evidences))
