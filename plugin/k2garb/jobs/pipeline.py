"""Reading, the acoustic model and the caller's own work, each in its own thread."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeVar

from k2garb.acoustic import AcousticModel
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded, read, run_model

T = TypeVar("T")

_AHEAD = 256
_BYTES_AHEAD = 32 << 20
_GATHERING = 0.05  # Seconds for which a batch may grow, since each costs a hand-over and a search call.


def heard_batches(inputs: Iterable[Input], model: AcousticModel) -> Iterator[list[Loaded]]:
    """Yield the inputs' log-probs in order. A batch is whatever became ready while the caller was busy."""
    loaded = chain.from_iterable(ahead((read(item, model) for item in inputs), _AHEAD, _bytes))
    return ahead((run_model(one, model) for one in loaded), _AHEAD, _bytes)


def ahead(items: Iterable[T], limit: int, size: Callable[[T], int] = lambda item: 0) -> Iterator[list[T]]:
    """Take up to ``limit`` items ahead in another thread, and yield those that wait. Its errors come here.

    :param size: an item's bytes. Of large ones, fewer are taken.
    """
    changed = threading.Condition()
    waiting: list[T] = []
    errors: list[BaseException] = []
    held, ended, stopped = 0, False, False

    def may_go_on() -> bool:
        return stopped or (len(waiting) < limit and held < _BYTES_AHEAD)

    def produce() -> None:
        nonlocal held, ended
        try:
            for item in items:
                with changed:
                    waiting.append(item)
                    held += size(item)
                    if len(waiting) == 1 or not may_go_on():
                        changed.notify()
                    changed.wait_for(may_go_on)
                if stopped:
                    break
        except BaseException as error:
            errors.append(error)
        with changed:
            ended = True
            changed.notify()

    threading.Thread(target=produce, daemon=True).start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ended)
                changed.wait_for(lambda: ended or not may_go_on(), _GATHERING)
                batch, waiting[:], held = waiting[:], [], 0
                changed.notify()
            if not batch:
                break
            yield batch
    finally:
        with changed:
            stopped = True
            changed.notify()
    if errors:
        raise errors[0]


def _bytes(loaded: Loaded) -> int:
    return sum(4 * math.prod(data.shape) for data in (loaded.samples, loaded.log_probs) if data is not None)
