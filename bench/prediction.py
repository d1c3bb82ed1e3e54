"""Prediction speed: exported C on one row, and Python on 100,000 rows against scikit-learn's Gaussian process.

    PYTHONPATH=build/python python bench/prediction.py [--preset fast]

The models are fitted to the concrete table in $EVINET_SHARED (default ../shared) or, without it, to made-up data of
the same shape. Everything runs on one thread, and times are CPU time, the least of several tries.
"""

import argparse
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from evinet import EvinetRegressor, EvinetWarning

Floats = NDArray[np.float64]

QUERY_ROWS = 100_000
#: The Gaussian process holds a matrix of query rows by training rows, and is faster in pieces that fit in memory well.
GAUSSIAN_PROCESS_PIECE = 2_000


def training_table() -> tuple[str, Floats, Floats]:
    path = Path(os.environ.get("EVINET_SHARED", "../shared")) / "data/uci/concrete.csv"
    if path.exists():
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        return "concrete", table[:, :-1], table[:, -1]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1030, 8))
    return "made-up data", X, np.tanh(X @ rng.normal(0, 0.5, (8, 6))).sum(axis=1) + rng.normal(0, 0.3, len(X))


def cpu_seconds(work: Callable[[], object], tries: int) -> float:
    times = []
    for _ in range(tries):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_exported_c(X: Floats, y: Floats) -> None:
    model = EvinetRegressor(method="fixed", layers="10:tanh", members=1, restarts=1).fit(X, y)
    print(f"Exported C, {model.summary_['weights']} weights, microseconds for a row")
    with tempfile.TemporaryDirectory() as folder:
        model.export("c", Path(folder) / "model.c")
        driver = Path(__file__).resolve().parent / "support/time_exported.c"
        for flags in (["-O2"], ["-O2", "-march=native"]):
            subprocess.run(["gcc", *flags, "-I.", driver, "model.c", "-lm"], cwd=folder, check=True)
            output = subprocess.run(["./a.out"], input=X.tobytes(), cwd=folder, check=True, capture_output=True).stdout
            mean, both = (float(word) for word in output.split())
            print(f"  gcc {' '.join(flags):18} mean {mean:.2f}, mean and sd {both:.2f}")


def time_python(X: Floats, y: Floats, preset: str) -> None:
    model = EvinetRegressor(preset=preset).fit(X, y).set_params(n_jobs=1)
    scaler = StandardScaler().fit(X)
    # The cost of predicting does not depend on the kernel's parameters, so they are not tuned.
    peer = GaussianProcessRegressor(RBF(np.full(X.shape[1], 3.0)) + WhiteKernel(0.1), optimizer=None, normalize_y=True)
    peer.fit(scaler.transform(X), y)
    rng = np.random.default_rng(0)
    rows = X[rng.integers(len(X), size=QUERY_ROWS)] * rng.uniform(0.99, 1.01, (QUERY_ROWS, X.shape[1]))
    pieces = np.split(scaler.transform(rows), QUERY_ROWS // GAUSSIAN_PROCESS_PIECE)

    baseline = cpu_seconds(lambda: [peer.predict(piece, return_std=True) for piece in pieces], 2)
    best = cpu_seconds(lambda: model.predict(rows, return_std=True, members=1), 3)
    committee = cpu_seconds(lambda: model.predict(rows, return_std=True), 2)
    summary = model.summary_
    print(f"Python, {QUERY_ROWS} rows with standard deviations\n  Gaussian process: {baseline:.2f} s")
    print(f"  best network, {summary['weights']} weights: {best:.3f} s, {baseline / best:.1f} times as fast")
    print(
        f"  committee of {summary['members']}, {summary['total_weights']} weights: {committee:.2f} s, "
        f"{baseline / committee:.1f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", default="default", help="of the fit whose predictions Python times")
    preset = parser.parse_args().preset
    warnings.simplefilter("ignore", EvinetWarning)
    name, X, y = training_table()
    print(f"Fitted to {name}, {X.shape[0]} rows of {X.shape[1]} inputs")
    time_exported_c(X, y)
    with threadpool_limits(1, user_api="blas"):
        time_python(X, y, preset)


if __name__ == "__main__":
    main()
