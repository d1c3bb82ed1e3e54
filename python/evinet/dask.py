"""Runs an experiment file on a Dask cluster.

The grid, the runs and the summaries are those of `evinet batch`. Tables travel to the workers and results travel back,
so only this process needs the files.
"""

import argparse
import contextlib
import functools
import logging
import math
import os
import re
import signal
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from . import _core
from ._messages import make_error

try:
    import distributed
    from tqdm import tqdm

    from ._dispatch import Dispatcher
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("evinet.dask needs Dask. Install it with: pip install distributed tqdm") from error

__all__ = ["local_cluster", "run_batch"]

#: Seconds for which the command's own cluster may be without a worker. One is replaced in a few.
_LOCAL_PATIENCE = 60
#: Tells a worker which of the GPUs that it can see is its own.
_DEVICE_VARIABLE = "EVINET_DEVICE"


def _run(parcel: bytes, task: str, threads: int) -> str:
    device = os.environ.get(_DEVICE_VARIABLE)
    worker = distributed.get_worker()
    # Dask cannot end a running thread. It only marks the task, when its driver cancels it or goes away.
    state = worker.state.tasks[worker.get_current_task()]
    return _core.run_task(parcel, task, threads, [int(device)] if device else [], lambda: state.state == "cancelled")


def local_cluster(workers: int, gpus: list[int] | None = None) -> Any:
    """Worker processes on this machine that each do one run at a time: one for each of `gpus`, or else `workers`.

    They listen on the loopback address only, and there is no dashboard.
    """
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {
        **local,
        "nthreads": 1,
        "memory_limit": 0,  # One run may need most of the memory, and none of it can be spilled.
        "silence_logs": logging.ERROR,
        # A terminal sends Ctrl-C to the workers too, but closing them is the driver's job.
        "preload": ["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
    }
    # If a worker has the name of its key, SpecCluster closes its nanny for good whenever it finds the worker absent
    # `lost-worker-timeout` after a death, though the nanny may be replacing it just then.
    specs = {
        key: {
            "cls": distributed.Nanny,
            "options": {**worker, "name": f"local-{key}", "env": {_DEVICE_VARIABLE: device}},
        }
        for key, device in enumerate([str(gpu) for gpu in gpus] if gpus else [""] * workers)
    }
    scheduler = {"cls": distributed.Scheduler, "options": {**local, "port": 0}}
    return distributed.SpecCluster(specs, scheduler, silence_logs=logging.ERROR)


def _do_runs(
    experiment: _core.Experiment,
    batch: _core.Batch,
    runs: list[int],
    client: Any,
    threads: int,
    quiet: bool = False,
    patience: float = math.inf,
) -> None:
    work = functools.partial(_run, threads=threads)
    dispatcher = Dispatcher(client, experiment, work, lambda text: _say(f"evinet-dask: {text}"), patience)
    with contextlib.closing(dispatcher.outcomes(runs)) as outcomes:
        for outcome in tqdm(outcomes, total=len(runs), unit="run", leave=False, smoothing=0, disable=quiet or None):
            (batch.save if outcome.done else batch.save_failure)(outcome.run, outcome.text)


def run_batch(
    experiment: str | os.PathLike[str], out: str | os.PathLike[str], client: Any, *, threads: int = 1
) -> _core.BatchSummary:
    """Does the runs of the file `experiment` that the folder `out` lacks, and writes the summaries there.

    `client` is a `distributed.Client`. Each of its workers' threads does one run at a time, on `threads` CPU threads.
    Returns an object with the counts `ok`, `failed` and `missing`, the sentences `failures` and `warnings`, and `text`.
    Raises InputError, before any run, for a mistake in the file.
    """
    plan = _core.Experiment(experiment)
    with contextlib.closing(_core.Batch(plan, out)) as batch:
        _do_runs(plan, batch, batch.pending(), client, threads)
        return batch.summarise()


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _core.max_threads:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {_core.max_threads}")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="evinet-dask",
        description=__doc__,
        epilog="Example: evinet-dask experiment.toml --scheduler tcp://head:8786 --out results",
        allow_abbrev=False,
    )
    parser.add_argument("experiment", metavar="EXPERIMENT.toml")
    parser.add_argument("-o", "--out", metavar="DIR", required=True, help="the folder of results")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="default: a cluster of this machine's GPUs or cores")
    parser.add_argument("--threads-per-run", metavar="N", type=_count, help="default: 1, or a local GPU's share")
    parser.add_argument("-q", "--quiet", action="store_true", help="print no progress, and no warnings on the results")
    parser.add_argument("--version", action="version", version=f"evinet-dask {_core.version}")
    return parser.parse_args()


@contextlib.contextmanager
def _connect(arguments: argparse.Namespace, experiment: _core.Experiment, runs: int) -> Iterator[tuple[Any, int]]:
    """Yields a client, and the CPU threads of each run."""
    threads = arguments.threads_per_run or 1
    if arguments.scheduler:
        try:
            client = distributed.Client(arguments.scheduler)
        except (OSError, ValueError) as error:
            raise make_error(f"{error}.", "Check the address.", place=f"--scheduler {arguments.scheduler}") from error
        with client:
            yield client, threads
        return
    cores, gpus = experiment.resources()
    if gpus:
        threads = arguments.threads_per_run or max(1, cores // len(gpus))
    with local_cluster(min(runs, max(1, cores // threads)), gpus) as cluster, distributed.Client(cluster) as client:
        yield client, threads


def _say(text: str, file: TextIO | None = None) -> None:
    """Prints a line, with no control character that a table could send to the terminal."""
    controls = "[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    tqdm.write(re.sub(controls, lambda found: found[0].encode("unicode_escape").decode(), text), file or sys.stderr)


def _command(arguments: argparse.Namespace) -> int:
    experiment = _core.Experiment(arguments.experiment)
    patience = math.inf if arguments.scheduler else _LOCAL_PATIENCE
    cut_short: BaseException | None = None
    with contextlib.closing(_core.Batch(experiment, arguments.out)) as batch:
        try:
            if runs := batch.pending():
                with _connect(arguments, experiment, len(runs)) as (client, threads):
                    try:
                        _do_runs(experiment, batch, runs, client, threads, arguments.quiet, patience)
                    finally:
                        logging.disable()  # Dask reports each connection that closes under a cancelled run.
        except (KeyboardInterrupt, OSError) as error:
            cut_short = error
        summary = batch.summarise()
    for warning in [] if arguments.quiet else summary.warnings:
        _say(f"evinet-dask: warning: {warning}")
    _say(summary.text.rstrip(), sys.stdout)
    for failure in summary.failures:
        _say(f"evinet-dask: {failure}")
    if cut_short:
        raise cut_short
    return 0 if summary.ok == len(experiment) else 1


def main() -> int:
    """The evinet-dask command. Its exit statuses are those of evinet."""
    arguments = _parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _command(arguments)
    except KeyboardInterrupt:
        _say("evinet-dask: Interrupted. The same command does the runs that are left.")
        return 130
    except (_core.InputError, OSError, RuntimeError) as error:
        _say(f"evinet-dask: {error}")
        return 2 if isinstance(error, _core.InputError) else 1


if __name__ == "__main__":
    sys.exit(main())
