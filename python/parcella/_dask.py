"""Runs a cohort's tasks on Dask. What a task does, and which are needed, is decided in C++."""

import logging
import sys
import time
import types
from contextlib import ExitStack
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed

from parcella import _core

_POLL_SECONDS = 0.2
_LOCAL_SETTINGS = {
    # Dask would make the allocator return each freed block, which slows the library down.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.worker.profile.enabled": False,
}


def run_task(task: bytes) -> bytes:
    return _core.run_cohort_task(task)


class Pool:
    """The workers of `client`, of the scheduler at `address`, or else `count` new local ones."""

    def __init__(self, client: Client | None, address: str, count: int) -> None:
        self._positions: dict[Any, int] = {}
        with ExitStack() as stack:
            if client is None:
                cluster = address or _start_local_cluster(count, stack)
                client = stack.enter_context(_connect(cluster))
            self._client = client
            self._stack = stack.pop_all()

    def submit(self, tasks: list[bytes]) -> None:
        futures = self._client.map(run_task, tasks, pure=False)
        self._positions = {future: position for position, future in enumerate(futures)}
        self._completed = as_completed(futures, loop=self._client.loop)

    def collect(self) -> list[tuple[int, bool, bytes]]:
        """Each task that has ended since the last call: position, whether it is lost, answer."""
        time.sleep(_POLL_SECONDS)
        if self._client.status != "running":
            raise ConnectionError("the scheduler is gone; run the command again to resume")
        ended = self._completed.next_batch(block=False)
        try:
            answers = [(False, answer) for answer in self._client.gather(ended)]
        except Exception:
            answers = [_answer(future) for future in ended]
        return [(self._positions.pop(f), *a) for f, a in zip(ended, answers, strict=True)]

    def close(self) -> None:
        with self._stack:
            if self._positions and self._client.status == "running":
                self._client.cancel(list(self._positions))


def _answer(future: Any) -> tuple[bool, bytes]:
    try:
        return False, future.result()
    except KilledWorker:
        cause = "it killed each worker that took it; use fewer workers, or give them more memory"
    except Exception as error:
        cause = f"its worker failed with {error!r}"
    return True, cause.encode(errors="replace")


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
