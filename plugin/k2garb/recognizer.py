"""The public API."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from k2garb.acoustic import AcousticModel, load_model
from k2garb.decoding.cache import Decoders, Lists
from k2garb.decoding.decoder import Decoder
from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.garbage import GarbageModel, find_garbage_model
from k2garb.gestures import Gesture, pair, read_gestures
from k2garb.grammar import Grammar, load_grammar
from k2garb.graph.compile import Graph
from k2garb.inputs.inputs import Input, as_input
from k2garb.inputs.log_probs import Loaded, read, run_model
from k2garb.language.language import Language
from k2garb.result import Result
from k2garb.search import engine_class
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon, read_lexicon

if TYPE_CHECKING:
    from k2garb.live import Stream, TurnResult

_BATCH_VALUES = 2_000_000  # Log-probs searched together: enough to fill the threads, and still in the cache.
_BATCH_SIZE = 256


class Recognizer:
    """Recognises speech in one language with one acoustic model. Threads may share it.

    :param model: a Hugging Face name or folder, or an :class:`AcousticModel`. Weights load at the first audio.
    :param device: where the model runs; ``auto`` takes a GPU if there is one.
    :param threads: utterances searched at once; by default, one for each core.
    :param garbage_model: a :class:`GarbageModel`, or the name of one.
    :param state: the dialogue state of all inputs, in place of their own.
    :param settings: fields of :class:`Settings`, to override the language's and those tuned for this model.
    """

    def __init__(
        self,
        language: Language,
        model: str | os.PathLike[str] | AcousticModel | None = None,
        *,
        device: str = "auto",
        engine: str = "auto",
        threads: int | None = None,
        garbage_model: GarbageModel | str | None = None,
        state: str | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(garbage_model, GarbageModel):
            settings["garbage_model"] = garbage_model
        self.language = language
        self.state = state
        self.model = model if isinstance(model, AcousticModel) else load_model(os.fspath(model or ""), device)
        self.settings = language.settings_for(self.model.name, self.model.tokens.subword).updated(settings)
        self.garbage_model = (
            garbage_model
            if isinstance(garbage_model, GarbageModel)
            else find_garbage_model(self.settings.garbage_model)
        )
        self._engine = engine_class(engine)
        self._threads = threads or os.cpu_count() or 1
        self._decoders = Decoders(language, self._compile)

    @classmethod
    def from_grammar(
        cls,
        grammar: Pathlike | Grammar,
        model: Any = None,
        *,
        lexicon: Pathlike | Lexicon | None = None,
        **options: Any,
    ) -> "Recognizer":
        """Recognise the sentences of a grammar. ``options`` are the constructor's."""
        grammar = grammar if isinstance(grammar, Grammar) else load_grammar(grammar)
        lexicon = read_lexicon(lexicon) if isinstance(lexicon, str | os.PathLike) else lexicon
        return cls(Language.from_grammar(grammar, lexicon), model, **options)

    @classmethod
    def load(cls, folder: Pathlike, model: Any = None, **options: Any) -> "Recognizer":
        """Recognise a language that ``k2garb build`` stored. ``options`` are the constructor's."""
        return cls(Language.load(folder), model, **options)

    @property
    def graph(self) -> Graph:
        return self._decoder.graph

    @property
    def _decoder(self) -> Decoder:
        return self._decoders.using(None)(self.state, False)

    @overload
    def recognize(self, audio: list[Any] | tuple[Any, ...], **options: Any) -> list[Result]: ...
    @overload
    def recognize(self, audio: Any, **options: Any) -> Any: ...
    def recognize(self, audio: Any, **options: Any) -> Any:
        """Return the :class:`Result` of a path, a cut, samples or ``(frames, columns)`` log-probs.

        A list, a ``CutSet`` or a mapping from ids gives a list of results. ``options`` are those of
        :meth:`recognize_all`.
        """
        if _is_many(audio):
            return list(self.recognize_all(audio, **options))
        options["gestures"] = [options.get("gestures")]
        return next(self.recognize_all([audio], **options))

    def recognize_all(
        self,
        items: Iterable[Any] | Mapping[str, Any],
        *,
        sampling_rate: int | None = None,
        state: str | Sequence[str | None] | None = None,
        lists: Lists | None = None,
        gestures: Sequence[Any] | None = None,
        nbest: int | None = None,
    ) -> Iterator[Result]:
        """Yield one result for each item, in order and in bounded memory. A bad item gets an ``error`` result.

        :param sampling_rate: of arrays of samples; by default, the model's.
        :param lists: values to replace the grammar's rules of these names, for this call.
        :param state: the dialogue state, or a list with one for each item. By default a cut's own is used.
        :param gestures: likewise, each item's pen events: dicts with ``start``, ``end`` and ``target``.
        """
        settings = self.settings.updated({"nbest": nbest}) if nbest else self.settings
        contexts, decoder = _contexts(items, state, gestures), self._decoders.using(lists)
        for batch in self._batches(_inputs(items, sampling_rate)):
            yield from self._decode([self._in_context(one, *next(contexts)) for one in batch], decoder, settings)

    def stream(self, **options: Any) -> "Stream":
        """Return a :class:`~k2garb.live.Stream`, which cuts live audio or log-probs into turns."""
        from k2garb.live import Stream

        return Stream(self, **options)

    def turns(self, audio: Any, **options: Any) -> "list[TurnResult]":
        """Return a result for each turn of one long recording. See :func:`~k2garb.live.cut_into_turns`."""
        from k2garb.live import cut_into_turns

        return cut_into_turns(self, audio, **options)

    def language_for(self, state: str | None = None, lists: Lists | None = None, pen: bool = False) -> Language:
        """Return the language that is searched in this context, once its graph is compiled."""
        return self._decoders.using(lists)(state or self.state, pen).language

    def lattices(self, audio: Any, *, sampling_rate: int | None = None, output_beam: float = 8.0) -> Any:
        """Return a ``k2.Fsa`` vector with the lattice of each input. It needs ``engine="k2"``.

        Its labels are those of :meth:`Graph.to_k2`, and its ``aux_labels`` index ``graph.fsa.symbols``.
        """
        inputs = _inputs(audio if _is_many(audio) else [audio], sampling_rate)
        batch = [run_model(read(item, self.model), self.model) for item in inputs]
        return self._decoder.lattices(batch, self.settings, output_beam)

    def recognize_loaded(self, batch: Sequence[Loaded]) -> list[Result]:
        """Decode inputs that the caller has read and passed through the model, as jobs do in other threads."""
        return self._decode([self._in_context(one) for one in batch], self._decoders.using(None), self.settings)

    def _in_context(self, one: Loaded, state: str | None = None, gestures: list[Gesture] | None = None) -> Loaded:
        state = state or self.state
        if state is None and gestures is None:
            return one
        return replace(one, state=state or one.state, gestures=one.gestures if gestures is None else gestures)

    def _decode(self, batch: Sequence[Loaded], decoder: Callable[..., Decoder], settings: Settings) -> list[Result]:
        """Search the inputs of each dialogue state together, and keep their order."""
        groups: dict[Decoder, list[int]] = {}
        for index, one in enumerate(batch):
            groups.setdefault(decoder(one.state, bool(one.gestures)), []).append(index)
        results: dict[int, Result] = {}
        for own, indices in groups.items():
            results.update(zip(indices, own.decode([batch[index] for index in indices], settings), strict=True))
        for index, one in enumerate(batch):
            results[index].gestures = pair(one.gestures, results[index].words)
        return [results[index] for index in range(len(batch))]

    def _compile(self, language: Language) -> Decoder:
        return Decoder(language, self.model, self.garbage_model, self.settings, self._engine, self._threads)

    def _batches(self, inputs: Iterable[Input]) -> Iterator[list[Loaded]]:
        """Group log-probs. A model on the CPU is so much slower than the search that its output never waits."""
        batch: list[Loaded] = []
        size = 0
        for item in inputs:
            loaded = read(item, self.model)
            batch.append(run_model(loaded, self.model))
            log_probs = batch[-1].log_probs
            size += 0 if log_probs is None else len(log_probs) * len(self.model.tokens)
            was_slow = loaded.samples is not None and isinstance(log_probs, np.ndarray)
            if was_slow or size >= _BATCH_VALUES or len(batch) >= _BATCH_SIZE:
                yield batch
                batch, size = [], 0
        yield batch


def _is_many(audio: Any) -> bool:
    return isinstance(audio, Iterable) and not isinstance(audio, str | bytes) and not hasattr(audio, "shape")


def _inputs(items: Iterable[Any] | Mapping[str, Any], sampling_rate: int | None) -> Iterator[Input]:
    pairs = items.items() if isinstance(items, Mapping) else ((None, item) for item in items)
    return (as_input(item, index, sampling_rate, id) for index, (id, item) in enumerate(pairs))


def _contexts(items: Any, state: Any, gestures: Any) -> Iterator[tuple[str | None, list[Gesture] | None]]:
    """Yield, without end, the state and gestures that the caller gives to each item."""
    states = [state] if state is None or isinstance(state, str) else state
    for name, given in (("state", state), ("gestures", gestures)):
        is_each = given is not None and not isinstance(given, str)
        if is_each and not (isinstance(given, list | tuple) and isinstance(items, Sized) and len(given) == len(items)):
            raise K2garbError(f"{name} does not match the inputs", remedy="Give a list with one entry for each input")
    for own, events in zip(cycle(states), cycle(gestures or [None])):
        yield own, None if events is None else read_gestures(events)
