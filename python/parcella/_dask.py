"""Runs a cohort's tasks on Dask. What a task does, and which are needed, is decided in C++."""

import asyncio
import logging
import sys
import tempfile
import types
from collections.abc import Coroutine
from concurrent import futures
from contextlib import ExitStack
from typing import Any, TypeVar

import dask
from distributed import Client, Future, KilledWorker, LocalCluster, Security

from parcella import _core

Result = TypeVar("Result")
# Each task's position and answer, which is None if its batch killed the workers.
Answers = list[tuple[int, bytes | None]]

_POLL_SECONDS = 0.2
_CLOSING_SECONDS = 1
# Dask spends a tenth of a small sample's time on a task, so they travel in batches. Each worker
# still gets many, and all end at about the same time.
_LARGEST_BATCH = 8
_BATCHES_PER_WORKER = 32
_LOCAL_SETTINGS = {
    # Dask would make the allocator return each freed block, which slows the library down.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.worker.profile.enabled": False,
    # Their HTTP servers cannot be turned off, and ask for no credentials.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Each try of a sample that is too large fills the machine's memory.
    "distributed.scheduler.allowed-failures": 1,
}


def run_batch(tasks: list[bytes]) -> list[bytes]:
    return [_core.run_cohort_task(task) for task in tasks]


class Pool:
    """The workers of `client`, of the scheduler at `address`, or else `count` new local ones.

    Whatever waits on the cluster runs on the client's event loop. An answer whose worker has died
    is computed again, so fetching it can take for ever.
    """

    def __init__(self, client: Client | None, address: str, count: int) -> None:
        self._pending: dict[futures.Future[Answers], Future] = {}
        with ExitStack() as stack:
            if client is None:
                cluster = address or _start_local_cluster(count, stack)
                client = stack.enter_context(_connect(cluster))
            self._client = client
            self.count = len(client.nthreads())
            self._last_arrival = self._start(_last_arrival(client)).result()
            self._census = self._start(self._count_workers())
            self._stack = stack.pop_all()

    def submit(self, tasks: list[bytes]) -> None:
        size = min(_LARGEST_BATCH, 1 + len(tasks) // (_BATCHES_PER_WORKER * max(self.count, 1)))
        starts = range(0, len(tasks), size)
        batches = [tasks[start : start + size] for start in starts]
        results = self._client.map(run_batch, batches, pure=False)
        for start, batch, result in zip(starts, batches, results, strict=True):
            self._pending[self._start(_fetch(result, range(start, start + len(batch))))] = result

    def collect(self) -> Answers:
        """Those of the tasks that have ended since the last call."""
        ended = futures.wait(self._pending, timeout=_POLL_SECONDS).done
        try:
            if self._client.status != "running":
                raise futures.CancelledError
            if self._census.done():
                self.count = self._census.result()
                self._census = self._start(self._count_workers())
            for fetch in ended:
                del self._pending[fetch]
            return [answer for fetch in ended for answer in fetch.result()]
        except (OSError, futures.CancelledError):
            raise ConnectionError(
                "the scheduler is gone, or has dropped the work; run the command again to resume"
            ) from None

    def close(self) -> None:
        with self._stack:
            if self._client.status != "running":
                return
            self._census.cancel()
            # Cancelling a fetch first would orphan Dask's own waits, which then log tracebacks.
            self._client.cancel(list(self._pending.values()))
            for fetch in futures.wait(self._pending, timeout=_CLOSING_SECONDS).not_done:
                fetch.cancel()

    def _start(self, work: Coroutine[Any, Any, Result]) -> futures.Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    async def _count_workers(self) -> int:
        """One that came and went since the last count is counted once."""
        if count := len(await self._client.nthreads()):
            return count
        before, self._last_arrival = self._last_arrival, await _last_arrival(self._client)
        return int(self._last_arrival > before)


async def _last_arrival(client: Client) -> float:
    """When the newest worker joined, by the scheduler's clock."""
    events = await client.get_events("all")
    return max((time for time, event in events if event.get("action") == "add-worker"), default=0)


async def _fetch(result: Future, positions: range) -> Answers:
    try:
        answers = await result
    except KilledWorker:
        answers = [None] * len(positions)
    except ImportError as error:
        raise ImportError(f"a worker failed with {error!r}; install Parcella there") from None
    return list(zip(positions, answers, strict=True))


def _connect(cluster: str | LocalCluster) -> Client:
    try:
        return Client(cluster, set_as_default=False)
    except OSError as error:
        raise OSError(f"{error}; check the scheduler's address, and that it runs") from None


def _start_local_cluster(count: int, stack: ExitStack) -> LocalCluster:
    # A new process first runs its parent's main script, which need not guard against that.
    stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
    sys.modules["__main__"] = types.ModuleType("__main__")
    stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
    cluster = LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        # Any account on the machine can reach that address, and a client can run code.
        security=Security.temporary(),
        local_directory=stack.enter_context(tempfile.TemporaryDirectory(prefix="parcella-")),
        dashboard_address=None,
        # Without a dashboard the scheduler still serves HTTP, by default on a fixed port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        # Dask cannot spill the library's memory, and would pause a worker that uses much.
        memory_limit=0,
        # Ctrl-C reaches all processes of a terminal, and it is for this one to stop the others.
        preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
        silence_logs=logging.CRITICAL,
    )
    return stack.enter_context(cluster)
