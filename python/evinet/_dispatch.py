"""Hands the runs of an experiment to the workers of a Dask cluster, one to each free thread.

Left to itself, Dask assigns a worker many tasks ahead, and blames all of them when the worker dies. Here each run is
tied to a worker that can start it at once, so it is known which run a lost worker held. Nor does Dask ever queue a tied
task. Before version 2024.6.2, a queued task whose input was lost would hang the batch.
"""

import asyncio
import concurrent.futures
import itertools
import math
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

import dask.config

from . import _core

_SECONDS_BETWEEN_LOOKS = 0.25
#: An adaptive cluster grows by the tasks that its scheduler knows of. So waiting runs have stand-ins there, tied to an
#: address that no worker can have.
_MOST_STAND_INS = 1000
_NO_WORKER = "tcp://127.0.0.1:0"
_SCHEDULER_GONE = "The scheduler has gone, or has cancelled the runs. The same command does those left."


@dataclass
class Outcome:
    run: int
    text: str  #: The result, or why there is none.
    done: bool


@dataclass
class _Attempt:
    run: int
    worker: str
    threads: int  #: Those of the worker that it keeps from other runs.
    alone: bool
    future: Any
    #: Dask's own `result` would wait for ever if the worker died between ending the run and sending it. This ends
    #: when `future` is released. Cancelling it would cancel other fetches too, which Dask makes in one request.
    fetched: concurrent.futures.Future[str]


async def _fetch(future: Any) -> str:
    result: str = await future
    return result


class Dispatcher:
    """`work(parcel, task)` does a run on a worker. After `patience` seconds without a worker, OSError is raised."""

    def __init__(
        self,
        client: Any,
        experiment: _core.Experiment,
        work: Callable[[bytes, str], str],
        say: Callable[[str], None],
        patience: float = math.inf,
    ) -> None:
        self._client, self._experiment, self._work, self._say, self._patience = client, experiment, work, say, patience
        self._token, self._numbers = uuid.uuid4().hex, itertools.count()
        self._waiting: deque[int] = deque()
        self._attempts: list[_Attempt] = []
        #: For each run that went wrong, how often it did so with a worker to itself. It will have one from now on.
        self._strikes: dict[int, int] = {}
        self._parcels: dict[int, Any] = {}
        self._stand_ins: list[Any] = []
        self._threads: dict[str, int] = {}  #: Of each worker that takes tasks.
        self._next_look = -math.inf
        self._idle_since: float | None = None

    def outcomes(self, runs: list[int]) -> Generator[Outcome, None, None]:
        """One for each of `runs`. Closing the generator stops those in hand."""
        self._waiting.extend(runs)
        try:
            while self._waiting or self._attempts:
                if time.monotonic() >= self._next_look:
                    yield from self._look_at_workers()
                self._hand_out()
                self._show_demand()
                self._mind_idleness()
                yield from self._collect()
        finally:
            if self._client.status == "running":
                self._client.cancel([*(a.future for a in self._attempts), *self._parcels.values(), *self._stand_ins])

    def _look_at_workers(self) -> Iterator[Outcome]:
        if self._client.status != "running":
            raise OSError(_SCHEDULER_GONE)
        try:
            # Client.scheduler_info may be stale or, in some versions, list only five workers.
            workers = self._client.sync(self._client.scheduler.identity)["workers"]
        except OSError as error:
            raise OSError(_SCHEDULER_GONE) from error
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        self._threads = {address: w["nthreads"] for address, w in workers.items() if w["status"] == "running"}
        for attempt in [a for a in self._attempts if a.worker not in workers and not a.fetched.done()]:
            self._say(f"The worker {attempt.worker} was lost, with a run in hand.")
            yield from self._set_back(attempt, "Its worker was lost. It may need more memory or time than one has.")

    def _hand_out(self) -> None:
        free = Counter(self._threads)
        for attempt in self._attempts:
            free[attempt.worker] -= attempt.threads
        # In rounds, so that a few runs spread over the workers.
        for _ in range(max(free.values(), default=0)):
            for worker, threads in self._threads.items():
                if not self._waiting:
                    return
                needed = threads if self._waiting[0] in self._strikes else 1
                if free[worker] >= needed:
                    free[worker] -= needed
                    self._start(self._waiting.popleft(), worker, needed)

    def _start(self, run: int, worker: str, threads: int) -> None:
        parcel, task = self._parcel(self._experiment.data_set(run), worker), self._experiment.task(run)
        future = self._client.submit(self._work, parcel, task, key=self._key("run"), workers=[worker])
        fetched = asyncio.run_coroutine_threadsafe(_fetch(future), self._client.loop.asyncio_loop)
        self._attempts.append(_Attempt(run, worker, threads, threads == self._threads[worker], future, fetched))

    def _parcel(self, data_set: int, worker: str) -> Any:
        """A data set's tables on the cluster. Scattered data would take its runs with it when it is lost."""
        if data_set not in self._parcels or self._parcels[data_set].status not in ("pending", "finished"):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._parcels[data_set] = self._client.submit(
                    bytes,
                    self._experiment.parcel(data_set),
                    key=self._key("table"),
                    workers=[worker],
                    allow_other_workers=True,
                )
        return self._parcels[data_set]

    def _key(self, kind: str) -> tuple[str, int]:
        return f"{kind}-{self._token}", next(self._numbers)

    def _show_demand(self) -> None:
        wanted = min(len(self._waiting), _MOST_STAND_INS)
        del self._stand_ins[wanted:]
        # Dask expects tasks of one name to take equally long.
        if keys := [self._key("run") for _ in range(wanted - len(self._stand_ins))]:
            self._stand_ins += self._client.map(str, range(len(keys)), key=keys, workers=[_NO_WORKER])

    def _mind_idleness(self) -> None:
        if self._attempts or not self._waiting:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
            self._say(f"No worker can take a run. Waiting for one, with {len(self._waiting)} left to do.")
        elif time.monotonic() - self._idle_since > self._patience:
            raise OSError(
                f"No worker came for {self._patience:g} seconds. The same command does the runs that are left."
            )

    def _collect(self) -> Iterator[Outcome]:
        pause = max(0, self._next_look - time.monotonic())
        if not self._attempts:
            time.sleep(pause)
        concurrent.futures.wait([a.fetched for a in self._attempts], pause, concurrent.futures.FIRST_COMPLETED)
        for attempt in [a for a in self._attempts if a.fetched.done()]:
            if attempt.fetched.cancelled() or attempt.future.cancelled():
                raise OSError(_SCHEDULER_GONE)
            if error := attempt.fetched.exception():
                self._next_look = -math.inf  # The error may be that the worker has died.
                yield from self._set_back(attempt, f"{type(error).__name__}: {error}")
            else:
                self._attempts.remove(attempt)
                attempt.future.release()
                yield Outcome(attempt.run, attempt.fetched.result(), done=True)

    def _set_back(self, attempt: _Attempt, cause: str) -> Iterator[Outcome]:
        """The run goes last, so that a spate of lost workers does not strike it again and again."""
        self._attempts.remove(attempt)
        attempt.future.release()
        strikes = self._strikes[attempt.run] = self._strikes.get(attempt.run, 0) + attempt.alone
        if strikes > dask.config.get("distributed.scheduler.allowed-failures"):
            yield Outcome(attempt.run, f"It was given up after try {strikes}. {cause}", done=False)
        else:
            self._waiting.append(attempt.run)
