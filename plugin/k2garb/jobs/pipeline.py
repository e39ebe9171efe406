"""Reading, the acoustic model and the caller's own work, each in its own thread."""

import threading
from collections.abc import Iterable, Iterator
from itertools import chain
from queue import Empty, Queue
from typing import Any, TypeVar

from k2garb.acoustic import AcousticModel
from k2garb.corpus.inputs import Input
from k2garb.loading import Loaded, hear, read

T = TypeVar("T")

_READ_AHEAD = 8
_HEARD_AHEAD = 64
_END = object()


def heard_batches(inputs: Iterable[Input], model: AcousticModel) -> Iterator[list[Loaded]]:
    """Yield the inputs' log-probs in order. A batch is whatever became ready while the caller was busy."""
    loaded = chain.from_iterable(ahead((read(item, model) for item in inputs), _READ_AHEAD))
    return ahead((hear(one, model) for one in loaded), _HEARD_AHEAD)


def ahead(items: Iterable[T], limit: int) -> Iterator[list[T]]:
    """Take up to ``limit`` items ahead in another thread, and yield those that wait. Its errors come here."""
    queue: Queue[Any] = Queue(limit)
    stopped = threading.Event()
    errors: list[BaseException] = []

    def produce() -> None:
        try:
            for item in items:
                queue.put(item)
                if stopped.is_set():
                    return
        except BaseException as error:
            errors.append(error)
        queue.put(_END)

    threading.Thread(target=produce, daemon=True).start()
    try:
        while True:
            batch = [queue.get() for _ in range(max(1, queue.qsize()))]
            ended = batch[-1] is _END
            if ready := batch[: len(batch) - ended]:
                yield ready
            if ended:
                break
    finally:
        stopped.set()
        try:
            while True:
                queue.get_nowait()  # Frees a producer that waits for room.
        except Empty:
            pass
    if errors:
        raise errors[0]
