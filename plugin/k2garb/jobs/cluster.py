"""Running a task on an executor's workers."""

import pickle
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice

from k2garb.errors import K2garbError
from k2garb.inputs.inputs import Input
from k2garb.jobs.tasks import Task
from k2garb.manifests.jsonl import Entry

_CHUNK = 16
_CHUNKS_IN_FLIGHT = 256
_SETTING_UP = threading.Lock()


def run_on(executor: Executor, task: Task, inputs: Iterable[Input]) -> Iterator[list[Entry]]:
    """As ``task.run``, in chunks. ``executor`` has ``submit``, and its workers see the same files."""
    pickled, items = pickle.dumps(task), iter(inputs)
    pending: deque[Future[list[Entry]]] = deque()
    try:
        while chunk := list(islice(items, _CHUNK)):
            pending.append(executor.submit(_run_chunk, pickled, chunk))
            while pending and (len(pending) >= _CHUNKS_IN_FLIGHT or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler, which gives a dead worker's chunks to the others."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise K2garbError("Dask is not installed", remedy="Install k2garb's extra 'dask'") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise K2garbError(f"Cannot reach the Dask scheduler {address}", remedy="Check its address") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            cause = "Several Dask workers died on the same inputs"
            raise K2garbError(cause, remedy="Give them more memory, and run the same command to go on") from error


def _run_chunk(pickled: bytes, chunk: list[Input]) -> list[Entry]:
    with _SETTING_UP:
        task = _task(pickled)
    return [entry for batch in task.run(chunk) for entry in batch]


@lru_cache(maxsize=1)
def _task(pickled: bytes) -> Task:
    """The task comes from the job's own process, as everything that an executor runs does."""
    task: Task = pickle.loads(pickled)
    task.identity()  # Sets it up.
    return task
