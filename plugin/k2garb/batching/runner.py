"""Sharing a run of inputs out among threads and worker processes, and putting what they make back in order."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import Generic, TypeVar

from k2garb.acoustic import AcousticModel
from k2garb.batching import workers as processes
from k2garb.batching.channel import Channel, Message
from k2garb.batching.stages import InContext, LocalNetwork, loaded_batches
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded
from k2garb.jit import available_cores
from k2garb.result import Seconds

T = TypeVar("T")
Work = Callable[[list[Loaded]], list[T]]

_THREADS = 2
_MOST_WORKERS = 16
_INPUTS_BEFORE_WORKERS = 256  # A shorter run would be over before they had started.
_LONGEST_FOR_WORKERS: Seconds = 1200.0  # Each would hold whole recordings, and threads do well on long arrays.
_CHUNK_TIME: Seconds = 0.4
_LARGEST_CHUNK = 256
_SMALLEST_BATCHED_CHUNK = 8

_log = logging.getLogger(__name__)


def map_batches(
    work: Work[T],
    inputs: Iterable[Input | InContext],
    model: AcousticModel,
    workers: int | None = None,
    *,
    read_ahead: bool = True,
) -> Iterator[list[T]]:
    """Yield ``work`` of each batch of the inputs with their log-probs, in order and in bounded memory.

    :param work: it is called from several threads, and may be given an empty batch. If it can be pickled, a long run
        on a GPU does it in worker processes, together with the reading and the front end.
    :param workers: the most processes to start; by default, one for each core that the network's thread leaves.
    :param read_ahead: if false, inputs are taken only as results are asked for, unless the model is on a GPU.
    """
    items = iter(inputs)
    if not read_ahead:
        network = LocalNetwork(model)
        for batch in loaded_batches(items, model, network):
            yield work(batch)
            if network.batches:
                break
        else:
            return
    yield from _Runner(work, model, default_workers() if workers is None else workers).run(items)


def default_workers() -> int:
    """The ranks of ``torchrun`` share their machine's cores."""
    ranks = os.environ.get("LOCAL_WORLD_SIZE", "")
    return min(available_cores() // max(int(ranks) if ranks.isdecimal() else 1, 1) - 1, _MOST_WORKERS)


class _Chunk(Generic[T]):
    """Inputs in a row for one thread, which puts each batch's output in ``made``, and then None or an error."""

    def __init__(self, inputs: list[Input | InContext]) -> None:
        self.inputs = inputs
        self.made: SimpleQueue[list[T] | BaseException | None] = SimpleQueue()

    def outputs(self) -> Iterator[list[T]]:
        while (made := self.made.get()) is not None:
            if isinstance(made, BaseException):
                raise made
            yield made


class _Runner(Generic[T]):
    """Two threads do the work at first. As workers become ready, a thread for each of their channels takes over."""

    def __init__(self, work: Work[T], model: AcousticModel, workers: int) -> None:
        self._work, self._model = work, model
        self._network = LocalNetwork(model, ThreadPoolExecutor(1, "k2garb-network"))
        self._wanted_workers = workers if processes.AVAILABLE and workers > 1 else 0
        self._workers: list[processes.Worker] = []
        self._ready: list[Channel] = []
        self._todo: SimpleQueue[_Chunk[T] | None] = SimpleQueue()
        self._time_an_input = _CHUNK_TIME
        self._stopped = False

    def run(self, inputs: Iterator[Input | InContext]) -> Iterator[list[T]]:
        pending: deque[_Chunk[T]] = deque()
        try:
            for number, chunk in enumerate(self._chunks(inputs)):
                if number < _THREADS:
                    _start(self._take_chunks, None)
                pending.append(chunk)
                while len(pending) >= 2 * max(len(self._ready), _THREADS):
                    yield from pending.popleft().outputs()
            while pending:
                yield from pending.popleft().outputs()
        finally:
            self._stopped = True
            self._todo.put(None)
            for worker in self._workers:
                worker.stop()

    def _chunks(self, inputs: Iterator[Input | InContext]) -> Iterator[_Chunk[T]]:
        """Queue the inputs in chunks that take about ``_CHUNK_TIME``. A failure to list them comes in its turn."""
        taken, failure = 0, None
        while failure is None:
            least = _SMALLEST_BATCHED_CHUNK if self._network.batches else 1
            size = max(least, min(round(_CHUNK_TIME / self._time_an_input), _LARGEST_CHUNK))
            chunk = _Chunk[T]([])
            try:
                chunk.inputs.extend(islice(inputs, size))
            except Exception as error:
                failure = error
            if chunk.inputs:
                self._todo.put(chunk)
                yield chunk
            elif failure is None:
                return
            taken += size
            if taken >= _INPUTS_BEFORE_WORKERS and self._wanted_workers and self._network.batches:
                self._start_workers()
        chunk = _Chunk[T]([])
        chunk.made.put(failure)
        yield chunk

    def _start_workers(self) -> None:
        count, self._wanted_workers = self._wanted_workers, 0
        if self._network.largest > _LONGEST_FOR_WORKERS:
            return
        try:
            work_and_model = Message((self._work, self._model))
            for number in range(count):
                self._workers.append(processes.Worker())
                _start(self._join, self._workers[-1], work_and_model, number == 0)
        except Exception as error:  # Each class fails to be pickled in its own way.
            _log.warning("k2garb goes on more slowly, since it cannot start its worker processes: %r", error)

    def _join(self, worker: processes.Worker, work_and_model: Message, reports: bool) -> None:
        try:
            worker.set_up(work_and_model)
        except processes.Declined as error:
            if reports and not self._stopped:
                _log.warning("k2garb goes on more slowly, since a worker process cannot do its work: %s", error)
            for channel in worker.channels:
                channel.close()
            return
        for channel in worker.channels:
            self._ready.append(channel)
            _start(self._take_chunks, channel)

    def _take_chunks(self, channel: Channel | None) -> None:
        """Without a channel, do the work here until a worker is ready: Python here would hold up the network."""
        while (channel or not self._ready) and (chunk := self._todo.get()) is not None and not self._stopped:
            start = time.perf_counter()
            try:
                for made in self._outputs(chunk.inputs, channel):
                    chunk.made.put(made)
                    if self._stopped:
                        break
                self._time_an_input = max(time.perf_counter() - start, 1e-6) / len(chunk.inputs)
                chunk.made.put(None)
            except BaseException as error:
                chunk.made.put(error)
                if channel:  # Its conversation may have stopped halfway.
                    break
        if self._stopped:
            self._todo.put(None)  # For the next thread.
        if channel:
            channel.close()

    def _outputs(self, inputs: list[Input | InContext], channel: Channel | None) -> Iterator[list[T]]:
        if channel:
            try:
                yield from processes.run_remotely(channel, inputs, self._network)
                return
            except processes.Declined:
                pass
        yield from map(self._work, loaded_batches(inputs, self._model, self._network))


def _start(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()
