"""Seconds to fit one Gaussian process, as a kernel member of Evinet and in scikit-learn, on one core.

    cmake -B build -DEVINET_BENCH=ON && cmake --build build && python bench/peers/processes.py

Both fit a Matérn 5/2 kernel with a length for each input, a variance and a noise, from one start and on all the rows,
and end with the factor that error bars need. Evinet's parameters have broad priors, so the two do not end at quite the
same place: `rmse` compares their errors against the true function.
"""

import argparse
import json
import os
import statistics
import subprocess
import timeit
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from problem import Array
from runners import Workers, add_simd_option

TEST_ROWS = 500


def make_rows(rows: int, inputs: int) -> tuple[Array, Array, Array, Array]:
    """Training inputs and targets with noise of sd 0.1, and test inputs with the truth."""
    generator = np.random.default_rng(0)
    x = generator.uniform(-(3**0.5), 3**0.5, (rows + TEST_ROWS, inputs))
    truth = np.sin(x @ (generator.normal(size=(inputs, 4)) / np.arange(1, inputs + 1)[:, None])).sum(axis=1)
    truth = (truth - truth.mean()) / truth.std()
    return x[:rows], truth[:rows] + 0.1 * generator.normal(size=rows), x[rows:], truth[rows:]


def fit_peer(x: Array, y: Array, test: Array, repeats: int) -> tuple[float, Array]:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    matern = kernels.Matern(np.ones(x.shape[1]), nu=2.5)
    model = GaussianProcessRegressor(kernels.ConstantKernel(1) * matern + kernels.WhiteKernel(0.1, (1e-8, 10)))
    with warnings.catch_warnings(action="ignore"):
        return min(timeit.repeat(lambda: model.fit(x, y), number=1, repeat=repeats)), model.predict(test)


def fit_evinet(build: Path, x: Array, y: Array, test: Array, repeats: int) -> tuple[float, Array]:
    given = {"inputs": x.T.tolist(), "targets": [y.tolist()], "test_inputs": test.T.tolist(), "repeats": repeats}
    answer = json.loads(subprocess.check_output([build / "bench_evinet_process"], input=json.dumps(given), text=True))
    return answer["seconds"], np.array(answer["means"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", nargs="+", type=int, default=[50, 250, 1000])
    parser.add_argument("--inputs", nargs="+", type=int, default=[3, 10])
    parser.add_argument("--build", type=Path, default="build")
    add_simd_option(parser)
    args = parser.parse_args()
    (worker,) = Workers([{max(os.sched_getaffinity(0))}], "cpu").pools

    print(f"{'rows':>6}{'inputs':>8}{'seconds':>10}{'the peer':>10}{'ratio':>8}{'rmse over the peer':>20}")
    ratios = []
    for rows, inputs in product(args.rows, args.inputs):
        x, y, test, truth = make_rows(rows, inputs)
        repeats = max(1, 750 // rows)
        own, means = fit_evinet(args.build, x, y, test, repeats)
        peer, peer_means = worker.submit(fit_peer, x, y, test, repeats).result()
        ratios.append(peer / own)
        error = np.linalg.norm(means - truth) / np.linalg.norm(peer_means - truth)
        print(f"{rows:>6}{inputs:>8}{own:>10.4f}{peer:>10.4f}{ratios[-1]:>8.1f}{error:>20.2f}", flush=True)
    print(f"As a geometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
