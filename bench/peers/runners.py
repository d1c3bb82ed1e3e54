"""Ways to train a problem's networks on the benchmark's cores: a program with threads, or a process on each core."""

import argparse
import importlib
import json
import multiprocessing
import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from problem import Outcome, Problem
from threadpoolctl import threadpool_info

#: What holds the libraries to the vectors of an older processor. JAX's matrix products use the widest all the same.
NARROWER = {
    "AVX2": {"OPENBLAS_CORETYPE": "Haswell", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"},
    "SSE4": {"OPENBLAS_CORETYPE": "Nehalem", "XLA_FLAGS": "--xla_cpu_max_isa=SSE4_2", "ONEDNN_MAX_CPU_ISA": "SSE41"},
}


def add_simd_option(parser: argparse.ArgumentParser) -> None:
    """It acts on processes and libraries that start later."""

    def limit(name: str) -> str:
        os.environ.update(NARROWER.get(name, {}), EVINET_BENCH_SIMD=name)
        return name

    parser.add_argument("--simd", type=limit, choices=NARROWER, help="use narrower vectors than the processor has")


def run_program(program: Path, cores: set[int], arguments: Sequence[str], problem: Problem) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "problem.json"
        problem.write(path)
        command = ["taskset", "--cpu-list", ",".join(map(str, cores)), program, path, str(len(cores)), *arguments]
        return Outcome(**json.loads(subprocess.check_output(command)))


def settle(cores: set[int], platform: str) -> None:
    os.sched_setaffinity(0, cores)
    os.environ["JAX_PLATFORMS"] = platform
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Evinet needs the GPU's memory between JAX's turns.
    # Handing each call to another thread only costs time on one core.
    os.environ["JAX_CPU_ENABLE_ASYNC_DISPATCH"] = "false"


def call_trainer(module: str, problem: Problem, settings: dict[str, Any]) -> Outcome:
    outcome: Outcome = importlib.import_module(module).train(problem, **settings)
    return outcome


def blas_description() -> str:
    importlib.import_module("scipy.linalg")
    return ", ".join(
        f"{pool['internal_api']} {pool['version']} {pool.get('architecture')}" for pool in threadpool_info()
    )


class Workers:
    """Python processes, each held to its own cores. Networks this small gain less from a library's own threads."""

    def __init__(self, cores: Sequence[set[int]], platform: str) -> None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        context = multiprocessing.get_context("spawn")
        self.pools = [ProcessPoolExecutor(1, context, settle, (own, platform)) for own in cores]

    def blas(self) -> str:
        return self.pools[0].submit(blas_description).result()

    def run(self, module: str, problem: Problem, **settings: Any) -> Outcome:
        """The time is the workers' mean, as if the networks had been shared out perfectly."""
        shares = zip(self.pools, np.split(problem.starts, len(self.pools)), strict=True)
        futures = [pool.submit(call_trainer, module, replace(problem, starts=own), settings) for pool, own in shares]
        parts = [future.result() for future in futures]
        return Outcome(
            sum(part.seconds for part in parts) / len(parts),
            [error for part in parts for error in part.errors],
            [value for part in parts for value in part.log_evidences],
            max(part.compile_seconds for part in parts),
        )
