"""The speed benchmark is fair only while its peers run Evinet's algorithm, step for step."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("EVINET_BIN", "build/evinet")).resolve().parent


@pytest.fixture
def peers_on_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench" / "peers")


def train_by(program, problem, *arguments):
    from runners import run_program

    if not (BUILD / program).exists():
        pytest.skip(f"{program} is not built; it needs -DEVINET_BENCH=ON")
    return run_program(BUILD / program, {min(os.sched_getaffinity(0))}, arguments, problem)


@pytest.fixture
def problem(peers_on_path):
    from problem import make_problem

    return make_problem(weights=30, rows=1100, networks=4, steps=20)


@pytest.mark.parametrize(("library", "settings"), [("numpy", {}), ("jax", {"batch": 2})])
def test_a_peer_ends_where_the_reference_does(problem, library, settings):
    expected = train_by("bench_evinet_trainer", problem, "reference")
    pytest.importorskip(library)
    actual = __import__(f"{library}_trainer").train(problem, "float64", **settings)
    np.testing.assert_allclose(actual.errors, expected.errors, rtol=1e-7)
    np.testing.assert_allclose(actual.log_evidences, expected.log_evidences, rtol=1e-7)


def test_ceres_takes_the_same_first_step(problem):
    first = replace(problem, schedule=replace(problem.schedule, steps=1))
    expected = np.array(train_by("bench_evinet_trainer", first, "reference").errors)
    actual = np.array(train_by("bench_ceres_trainer", first).errors)
    # Where the first trial is rejected, Ceres stops and Evinet tries again.
    assert np.isclose(actual, expected, rtol=1e-7).any()


@pytest.mark.parametrize(("outputs", "form"), [(1, "gather"), (3, "dense")])
def test_jax_follows_the_same_chain(peers_on_path, outputs, form):
    from chain import make_chain, run_evinet

    if not (BUILD / "bench_evinet_sampler").exists():
        pytest.skip("bench_evinet_sampler is not built; it needs -DEVINET_BENCH=ON")
    pytest.importorskip("jax")
    from jax_sampler import sample

    chain = make_chain(inputs=12, slots=15, outputs=outputs, batch_rows=401, steps=6)
    expected = np.array(run_evinet(BUILD, chain, 1).position)
    assert np.abs(expected - chain.position).mean() > 0.03
    np.testing.assert_allclose(sample(chain, form, 1).position, expected, atol=1e-3)
