"""Batches on Dask clusters whose workers die or never come. Every cluster here is started by the test, on loopback."""

import csv
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from program import started, wait_for, write_table

LOOPBACK = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def experiment(folder, tables=1, seeds=3):
    """A file of `tables` times `seeds` runs, which take next to no time."""
    text = f'seeds = {list(range(seeds))}\n[options]\nmethod = "fixed"\nlayers = "none"\nbackend = "cpu"\n'
    for number, (x, y) in enumerate(np.random.default_rng(0).normal(size=(tables, 2, 20))):
        write_table(folder / f"{number}.csv", {"x": x, "y": y})
        text += f'[[data]]\ntable = "{number}.csv"\ntarget = "y"\n'
    (folder / "experiment.toml").write_text(text)
    return folder / "experiment.toml"


def statuses(out):
    with open(out / "runs.csv", newline="") as file:
        return [row["status"] for row in csv.DictReader(file)]


def die_when(condition, dask, monkeypatch):
    """A worker dies, as if for want of memory, on beginning a run for which `condition(task)` holds."""
    do_run = dask._run

    def run_or_die(parcel, task, threads):
        if condition(task):
            os.kill(os.getpid(), signal.SIGKILL)
        return do_run(parcel, task, threads)

    monkeypatch.setattr(dask, "_run", run_or_die)


def test_eight_workers_lost_among_five_tables_cost_no_run_and_are_replaced(dask, tmp_path, monkeypatch, capsys):
    """With no timeout, Dask sees each death as it would a second one that came `lost-worker-timeout` after a first."""
    deaths = [tmp_path / f"death-{number}" for number in range(8)]

    def takes_a_death(_):
        for death in deaths:
            try:
                death.touch(exist_ok=False)
                return True
            except FileExistsError:
                continue
        return False

    die_when(takes_a_death, dask, monkeypatch)
    with (
        pytest.importorskip("dask").config.set({"distributed.deploy.lost-worker-timeout": "0s"}),
        dask.local_cluster(2) as cluster,
        dask.distributed.Client(cluster) as client,
    ):
        summary = dask.run_batch(experiment(tmp_path, tables=5, seeds=30), tmp_path / "out", client)
        client.wait_for_workers(2, timeout=90)
    assert (summary.ok, summary.failed) == (150, 0)
    assert all(death.exists() for death in deaths)
    assert "was lost, with a run in hand" in capsys.readouterr().err


def test_only_the_run_that_kills_workers_fails_though_others_share_its_worker(dask, tmp_path, monkeypatch):
    file = experiment(tmp_path, seeds=6)
    deadly = dask._core.Experiment(file).task(1)
    die_when(lambda task: task == deadly, dask, monkeypatch)
    settings = {"distributed.scheduler.allowed-failures": 0, "distributed.deploy.lost-worker-timeout": "1h"}
    with (
        pytest.importorskip("dask").config.set(settings),
        dask.distributed.LocalCluster(n_workers=1, threads_per_worker=3, **LOOPBACK) as cluster,
        dask.distributed.Client(cluster) as client,
    ):
        summary = dask.run_batch(file, tmp_path / "out", client)
    assert statuses(tmp_path / "out") == ["ok", "failed", "ok", "ok", "ok", "ok"]
    assert "given up" in summary.failures[0]


def test_an_adaptive_cluster_sees_the_waiting_runs_and_none_is_left_behind(dask, tmp_path, capsys):
    with (
        dask.distributed.LocalCluster(n_workers=0, processes=False, **LOOPBACK) as cluster,
        dask.distributed.Client(cluster) as client,
    ):
        cluster.adapt(maximum=1, interval="100ms", wait_count=100)
        assert dask.run_batch(experiment(tmp_path), tmp_path / "out", client).ok == 3
        wait_for(lambda: not cluster.scheduler.tasks)
    assert "No worker can take a run. Waiting for one, with 3 left to do." in capsys.readouterr().err


def test_the_command_ends_if_its_own_cluster_stays_without_workers(dask, tmp_path, monkeypatch, capsys):
    no_workers = dask.local_cluster(0)
    monkeypatch.setattr(dask, "local_cluster", lambda *_: no_workers)
    monkeypatch.setattr(dask, "_LOCAL_PATIENCE", 0.1)
    monkeypatch.setattr(dask.logging, "disable", lambda: None)
    monkeypatch.setattr(dask.signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["evinet-dask", str(experiment(tmp_path)), "--out", str(tmp_path / "out")])
    assert dask.main() == 1
    assert "No worker came for 0.1 seconds" in capsys.readouterr().err
    assert statuses(tmp_path / "out") == ["missing"] * 3


def test_the_command_waits_aloud_for_workers_and_ends_with_its_scheduler(dask, tmp_path):
    command = [sys.executable, "-m", "evinet.dask", experiment(tmp_path), "--out", tmp_path / "out", "--quiet"]
    with (
        dask.local_cluster(0) as cluster,
        started(*command, "--scheduler", cluster.scheduler_address, stderr=subprocess.PIPE, text=True) as driver,
    ):
        assert any("Waiting for one" in line for line in driver.stderr)
        cluster.close()
        assert driver.wait(90) == 1
        assert "The scheduler has gone" in driver.stderr.read()
    assert statuses(tmp_path / "out") == ["missing"] * 3
