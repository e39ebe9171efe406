"""The stages from inputs to batches of log-probs: reading, the front end, and the network."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from k2garb.acoustic import AcousticModel
from k2garb.acoustic.frontend.prepared import Matrix, Prepared
from k2garb.arrays import Array
from k2garb.batching.batcher import shared_batcher
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded, checked_output, read
from k2garb.result import Seconds

_MOST_INPUTS = 256
_MOST_LOG_PROBS = 2_000_000  # Enough to fill the search's threads, and still in the cache.
_MOST_SAMPLES = 8_000_000

_FIRST_PROCESS = os.getpid()

_T = TypeVar("_T")


class InContext(NamedTuple):
    """An input, with any dialogue state and gestures that its caller gives in place of its own."""

    item: Input
    state: str | None = None
    gestures: Sequence[Gesture] | None = None

    def applied_to(self, loaded: Loaded) -> Loaded:
        if self.state is None and self.gestures is None:
            return loaded
        gestures = loaded.gestures if self.gestures is None else self.gestures
        return replace(loaded, state=self.state or loaded.state, gestures=gestures)


class Network(Protocol):
    """A model's network, in this process or in another."""

    def prepare(self) -> bool:
        """Load the weights, and return whether several utterances should be given at once."""

    def forward_batch(self, pieces: Sequence[Array]) -> Sequence[Matrix]: ...


class LocalNetwork:
    """Shares a network that takes batches with the model's other callers, and runs any other directly.

    :param thread: where to run a network that takes no batches, if not in the caller's thread.
    """

    def __init__(self, model: AcousticModel, thread: ThreadPoolExecutor | None = None) -> None:
        self._model, self._thread = model, thread
        self._prepared = False
        self.batches = False
        """Whether it has been given audio, and takes batches."""
        self.largest: Seconds = 0.0
        """The most audio that it has been given at once."""

    def prepare(self) -> bool:
        if not self._prepared:
            self._call(self._model.prepare)
            self.batches, self._prepared = self._model.batches, True
        return self.batches

    def forward_batch(self, pieces: Sequence[Array]) -> Sequence[Matrix]:
        model = self._model
        if self.batches:
            self.largest = max(self.largest, sum(map(len, pieces)) / model.sampling_rate)
            return shared_batcher(model).run(model, pieces)
        return self._call(lambda: model.forward_batch(pieces))

    def _call(self, function: Callable[[], _T]) -> _T:
        if self._thread:
            return self._thread.submit(function).result()
        if os.getpid() == _FIRST_PROCESS:
            return function()
        # After a fork, the first thread would wait for ever for OpenMP's threads, which were left behind.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function).result()


def loaded_batches(
    inputs: Iterable[Input | InContext], model: AcousticModel, network: Network
) -> Iterator[list[Loaded]]:
    """Yield the inputs with their log-probs, in order. No input is taken beyond the batch that is yielded."""
    items = iter(inputs)
    while batch := _read_batch(items, model, network):
        yield _with_log_probs(batch, model, network)


def run_model(loaded: Loaded, model: AcousticModel) -> Loaded:
    """Turn one input's samples into log-probs. On a GPU, calls from several threads share batches.

    A model that cannot be loaded is raised, since no input is to blame.
    """
    return _with_log_probs([loaded], model, LocalNetwork(model))[0]


def run_prepared(prepared: Prepared, model: AcousticModel) -> Matrix:
    """As :func:`run_model`, for audio that the front end has prepared. It raises any error."""
    network = LocalNetwork(model)
    network.prepare()
    return _joined(prepared, network.forward_batch(prepared.pieces) if prepared.pieces else [], model)


def _read_batch(items: Iterator[Input | InContext], model: AcousticModel, network: Network) -> list[Loaded]:
    """A network that takes no batches is so much slower than the search that its output never waits for more."""
    batch: list[Loaded] = []
    fullness = 0.0
    for item in islice(items, _MOST_INPUTS):
        loaded = item.applied_to(read(item.item, model)) if isinstance(item, InContext) else read(item, model)
        batch.append(loaded)
        if loaded.samples is not None:
            fullness += len(loaded.samples) / _MOST_SAMPLES if network.prepare() else 1
        elif loaded.log_probs is not None:
            fullness += len(loaded.log_probs) * model.columns / _MOST_LOG_PROBS
        if fullness >= 1:
            break
    return batch


def _with_log_probs(batch: list[Loaded], model: AcousticModel, network: Network) -> list[Loaded]:
    if all(one.samples is None for one in batch):
        return batch
    network.prepare()
    audio = {index: model.front_end.before(one.samples) for index, one in enumerate(batch) if one.samples is not None}
    pieces = [piece for prepared in audio.values() for piece in prepared.pieces]
    try:
        outputs = iter(network.forward_batch(pieces) if pieces else ())
    except K2garbError as error:
        return [Loaded(one.item, error=error) if index in audio else one for index, one in enumerate(batch)]
    done = list(batch)
    for index, prepared in audio.items():
        try:
            log_probs = _joined(prepared, list(islice(outputs, len(prepared.pieces))), model)
            done[index] = replace(batch[index], log_probs=log_probs, samples=None)
        except K2garbError as error:
            done[index] = Loaded(batch[index].item, error=error)
    return done


def _joined(prepared: Prepared, outputs: Sequence[Matrix], model: AcousticModel) -> Matrix:
    return model.front_end.after(prepared, [checked_output(output, model) for output in outputs])
