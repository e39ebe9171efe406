"""The acoustic network's own thread, which joins what all callers have waiting into batches of similar lengths."""

import os
import sys
import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array, to_numpy
from k2garb.result import Seconds

_BATCH: Seconds = 1200.0  # Of padded audio. It is halved whenever the GPU runs out of memory.
_PADDING: Seconds = 80.0  # More padding than this costs a GPU more than another batch does.

_BATCHERS: dict[tuple[int, int], "Batcher"] = {}


class _HostCopy:
    """A batch's log-probs on their way to host memory. The network's thread goes on, and whoever reads them waits."""

    def __init__(self, outputs: Sequence[Any]) -> None:
        self._outputs, self._copied = outputs, None
        if getattr(outputs[0], "is_cuda", False):
            import torch

            joined = torch.cat(list(outputs))
            rows = joined.to("cpu", non_blocking=True).numpy()
            bounds = accumulate((output.shape[0] for output in outputs), initial=0)
            self._outputs = [rows[begin:end] for begin, end in pairwise(bounds)]
            self._copied = torch.cuda.Event(blocking=True)  # Threads that wait for it sleep, and do not spin.
            self._copied.record(torch.cuda.current_stream(joined.device))

    def __getitem__(self, index: int) -> Array:
        if (copied := self._copied) is not None:
            copied.synchronize()
            self._copied = None
        return to_numpy(self._outputs[index])


class _Request(NamedTuple):
    pieces: Sequence[Array]
    launched: Future[list[tuple[_HostCopy, int]]]


class Batcher:
    """Serves one model. Nothing waits for a batch to fill: requests gather only while the network is busy."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "k2garb-network")
        self._waiting: deque[_Request] = deque()
        self._batch = _BATCH

    def run(self, model: AcousticModel, pieces: Sequence[Array]) -> list[Array]:
        """Return the network's log-probs for each piece of audio, in host memory. Any thread may call it."""
        request = _Request(pieces, Future())
        self._waiting.append(request)
        self._thread.submit(self._serve, model)
        return [batch[index] for batch, index in request.launched.result()]

    def _serve(self, model: AcousticModel) -> None:
        requests = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            places = iter(self._launch(model, [piece for request in requests for piece in request.pieces]))
        except BaseException as error:
            for request in requests:
                request.launched.set_exception(error)
        else:
            for request in requests:
                request.launched.set_result([next(places) for _ in request.pieces])

    def _launch(self, model: AcousticModel, pieces: Sequence[Array]) -> list[tuple[_HostCopy, int]]:
        """Queue the pieces' batches, longest first. Return each piece's batch, and its place there."""
        order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
        durations = [len(pieces[index]) / model.sampling_rate for index in order]
        places: dict[int, tuple[_HostCopy, int]] = {}
        while (done := len(places)) < len(order):
            chosen = order[done : done + batch_size(durations[done:], self._batch)]
            try:
                batch = _HostCopy(model.forward_batch([pieces[index] for index in chosen]))
            except Exception as error:
                if len(chosen) == 1 or not _is_out_of_memory(error):
                    raise
                self._batch = len(chosen) * durations[done] / 2
            else:
                places.update((index, (batch, place)) for place, index in enumerate(chosen))
        return [places[index] for index in range(len(pieces))]


def batch_size(durations: Sequence[Seconds], most: Seconds) -> int:
    """Return how many of these pieces, which are sorted longest first, make the next batch.

    >>> batch_size([10.0] * 500, most=1200), batch_size([40.0] + [2.0] * 100, most=1200)
    (120, 3)
    """
    padding = 0.0
    for count, duration in enumerate(durations):
        padding += durations[0] - duration
        if count and (padding > _PADDING or (count + 1) * durations[0] > most):
            return count
    return len(durations)


def shared_batcher(model: AcousticModel) -> Batcher:
    """Return the one batcher of a model in this process. Its thread ends when the model is dropped."""
    key = os.getpid(), id(model)
    if key not in _BATCHERS and _BATCHERS.setdefault(key, new := Batcher()) is new:
        weakref.finalize(model, _BATCHERS.pop, key)
    return _BATCHERS[key]


def _is_out_of_memory(error: Exception) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(error, torch.cuda.OutOfMemoryError)
