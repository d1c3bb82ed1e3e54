"""evinet batch and evinet-dask as a user runs them. Every cluster here is started by the test, on loopback."""

import contextlib
import csv
import io
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from program import PROGRAM, ROOT, evinet, run, started, wait_for, write_table

LOCAL = [PROGRAM, "batch"]
DASK = [sys.executable, "-m", "evinet.dask"]
RUNS = 48
TIMES = {"seconds", "cpu_seconds", "started"}


def results(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("runs/*.json")}


def figures(out):
    """All that two batches of one experiment must share."""
    with open(out / "runs.csv", newline="") as file:
        rows = [{name: cell for name, cell in row.items() if name not in TIMES} for row in csv.DictReader(file)]
    return [(row, json.loads((out / row["file"]).read_text()).get("best")) for row in rows]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A folder with experiment.toml, and its results from the local command in local/."""
    folder = tmp_path_factory.mktemp("study")
    generator = np.random.default_rng(0)
    a, b = generator.uniform(size=(2, 300))
    y = np.sin(6 * a) * b + 0.05 * generator.normal(size=300)
    write_table(folder / "wave.csv", {"a": a, "b": b, "y": y, "sign": np.where(y > 0, "up", "down")})
    (folder / "experiment.toml").write_text(
        "seeds = [0, 1, 2, 3]\n"
        '[[data]]\ntable = "wave.csv"\ntarget = "y"\nfolds = 3\n'
        '[[data]]\nname = "sign"\ntable = "wave.csv"\ntarget = "sign"\nfolds = 3\n'
        '[options]\nmethod = "fixed"\nbackend = "cpu"\nrestarts = 10\ninputs = ["a", "b"]\nthreads = 2\n'
        '[grid]\nlayers = ["4:tanh", "8:tanh"]\n'
    )
    evinet("batch", folder / "experiment.toml", "--out", folder / "local")
    return folder


@pytest.fixture
def cluster(dask, tmp_path):
    """A scheduler and two workers, as processes. They start in an empty folder, far from the experiment's files."""
    home = tmp_path / "workers"
    home.mkdir()
    card = home / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", card]
    with contextlib.ExitStack() as stack:

        def start(role, *options):
            module = f"distributed.cli.dask_{role}"
            return stack.enter_context(started(sys.executable, "-m", module, *loopback, *options, cwd=home))

        start("scheduler", "--port", "0")
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", home]
        workers = {name: start("worker", "--name", name, *options) for name in ("kept", "killed")}
        client = stack.enter_context(dask.distributed.Client(scheduler_file=str(card), timeout=90))
        client.wait_for_workers(2, timeout=90)
        yield client, workers


def test_a_dry_run_lists_the_runs_and_writes_nothing(study, tmp_path):
    for out, status in ((tmp_path / "new", "missing"), (study / "local", "ok")):
        listing = evinet("batch", study / "experiment.toml", "--out", out, "--dry-run")
        assert [row["status"] for row in csv.DictReader(io.StringIO(listing))] == [status] * RUNS
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_killed_batch_resumes_and_repeats_nothing(study, tmp_path, how, status):
    command = [*LOCAL, study / "experiment.toml", "--out", tmp_path]
    with started(*command, "--threads", "1") as batch:
        wait_for(lambda: len(results(tmp_path)) >= 3)
        batch.send_signal(how)
        assert batch.wait(60) == status
    finished = results(tmp_path)
    assert len(finished) < RUNS
    assert f"did {RUNS - len(finished)} of them" in run(*command)
    assert finished.items() <= results(tmp_path).items()
    assert figures(tmp_path) == figures(study / "local")


@pytest.mark.parametrize("command", [LOCAL, DASK], ids=["local", "dask"])
def test_the_exit_status_tells_a_mistake_from_a_failed_run(command, study, tmp_path, request):
    if command is DASK:
        request.getfixturevalue("dask")
    shutil.copy(study / "wave.csv", tmp_path)

    def attempt(grid):
        (tmp_path / "e.toml").write_text(
            f'[[data]]\ntable = "wave.csv"\ntarget = "y"\n[grid]\nmethod = "fixed"\n{grid}'
        )
        arguments = [*command, "e.toml", "--out", "out"]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    mistake = attempt('layer = "2"')
    assert mistake.returncode == 2
    assert 'e.toml, line 6: there is no setting "layer". Did you mean "layers"?' in mistake.stderr
    assert not (tmp_path / "out").exists()

    failure = attempt('layers = "2"\nmax_weights = [5, 50]')
    assert failure.returncode == 1
    assert "limit of 5 weights" in failure.stderr
    assert [row["status"] for row, _ in figures(tmp_path / "out")] == ["failed", "ok"]


def test_a_cluster_that_loses_a_worker_gives_the_local_results(dask, cluster, study, tmp_path, monkeypatch):
    client, workers = cluster
    out = tmp_path / "out"
    names = client.run(lambda dask_worker: dask_worker.name)
    victim = next(address for address, name in names.items() if name == "killed")
    arguments = ["experiment.toml", "--scheduler", client.scheduler.address, "--out", out]
    with started(*DASK, *arguments, cwd=study) as driver:
        # Frozen, the worker keeps whatever it is given, so it is sure to die holding a run or an unsent result.
        wait_for(lambda: len(results(out)) >= 3)
        workers["killed"].send_signal(signal.SIGSTOP)
        wait_for(lambda: "run-" in str([client.processing()[victim], client.has_what()[victim]]))
        assert len(results(out)) < RUNS
        workers["killed"].kill()
        assert driver.wait(90) == 0
    assert figures(out) == figures(study / "local")
    assert "did 0 of them" in evinet("batch", study / "experiment.toml", "--out", out)

    # A run that Dask gives up on is recorded, and done next time.
    next(out.glob("runs/*.json")).unlink()
    with monkeypatch.context() as patch:
        patch.setattr(dask, "_run", lambda *_, **__: 1 / 0)
        summary = dask.run_batch(study / "experiment.toml", out, client)
    assert (summary.ok, summary.failed) == (RUNS - 1, 1)
    assert "ZeroDivisionError" in summary.failures[0]
    assert dask.run_batch(study / "experiment.toml", out, client).ok == RUNS


def test_ctrl_c_stops_the_fit_on_a_remote_worker(cluster, study, tmp_path):
    client, _ = cluster
    shutil.copy(study / "wave.csv", tmp_path)
    (tmp_path / "endless.toml").write_text(
        '[[data]]\ntable = "wave.csv"\ntarget = "y"\n'
        '[options]\nmethod = "fixed"\nbackend = "cpu"\nlayers = "100"\nrestarts = 10000\n'
    )

    def fitting():
        running = client.run(lambda dask_worker: [str(key) for key in dask_worker.active_keys])
        return any("run-" in key for keys in running.values() for key in keys)

    with started(
        *DASK, "endless.toml", "--scheduler", client.scheduler.address, "--out", "out", cwd=tmp_path
    ) as driver:
        wait_for(fitting)
        driver.send_signal(signal.SIGINT)
        assert driver.wait(60) == 130
    wait_for(lambda: not fitting())
    assert not results(tmp_path / "out")


def test_each_worker_of_a_local_cluster_has_its_own_gpu(dask):
    with dask.local_cluster(8, gpus=[1, 3]) as cluster, dask.distributed.Client(cluster) as client:
        devices = client.run(lambda: __import__("os").environ["EVINET_DEVICE"])
        assert sorted(devices.values()) == ["1", "3"]
        assert set(client.nthreads().values()) == {1}
        assert all(address.startswith("tcp://127.0.0.1:") for address in [*devices, client.scheduler.address])


def test_the_generated_tables_are_those_of_their_generator(tmp_path):
    papers = ROOT / "examples" / "papers"
    (tmp_path / "data").mkdir()
    run(sys.executable, shutil.copy(papers / "make_tables.py", tmp_path))
    made, kept = ({path.name: path.read_text() for path in folder.glob("data/*")} for folder in (tmp_path, papers))
    assert made == kept
    assert len(made) == 4


def test_the_example_experiments_are_valid(tmp_path):
    """The public tables are not in the repository, so each has a stand-in with its target's name."""
    papers = shutil.copytree(ROOT / "examples" / "papers", tmp_path / "papers", ignore=shutil.ignore_patterns("public"))
    (papers / "public").mkdir()
    targets = dict(rabbit="lens_mg", wdbc="malignant", bupa="selector_is_2", sonar="mine", ionosphere="good")
    for name, target in targets.items():
        write_table(papers / "public" / f"{name}.csv", {"x": np.sin(np.arange(40)), target: np.arange(40) % 2})
    listed = {file.stem: len(evinet("batch", file, "--dry-run").splitlines()) - 1 for file in papers.glob("*.toml")}
    assert listed == {"matteucci-spadoni": 110, "tzikas-likas": 520, "fitness": 90, "random-search": 90}
