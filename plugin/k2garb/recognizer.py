"""The public API."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from k2garb.acoustic import AcousticModel, load_model
from k2garb.corpus.inputs import Input, as_input
from k2garb.decoder import Decoder
from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.garbage import GarbageModel, find_garbage_model
from k2garb.grammar import Grammar, load_grammar
from k2garb.graph.compile import Graph
from k2garb.graph.language import Language
from k2garb.loading import Loaded, hear, read
from k2garb.result import Result
from k2garb.search import engine_class
from k2garb.text.lexicon import Lexicon, read_lexicon

if TYPE_CHECKING:
    from k2garb.live import Stream, TurnResult

Lists = Mapping[str, Sequence[str]]

_BATCH_VALUES = 2_000_000  # Log-probs searched together: enough to fill the threads, and still in the cache.
_BATCH_SIZE = 256


class Recognizer:
    """Recognises speech in one language with one acoustic model. Threads may share it.

    :param model: a Hugging Face name or folder, or an :class:`AcousticModel`. Weights load at the first audio.
    :param device: where the model runs; ``auto`` takes a GPU if there is one.
    :param threads: utterances searched at once; by default, one for each core.
    :param garbage_model: a :class:`GarbageModel`, or the name of one.
    :param settings: fields of :class:`Settings`, to override the language's.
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
        **settings: Any,
    ) -> None:
        if not isinstance(garbage_model, GarbageModel):
            settings["garbage_model"] = garbage_model
        self.language = language
        self.settings = language.settings.updated(settings)
        self.model = model if isinstance(model, AcousticModel) else load_model(os.fspath(model or ""), device)
        self.garbage_model = (
            garbage_model
            if isinstance(garbage_model, GarbageModel)
            else find_garbage_model(self.settings.garbage_model)
        )
        self._engine = engine_class(engine)
        self._threads = threads or os.cpu_count() or 1
        self._decoder = self._compile(language)
        self._with_lists = lru_cache(maxsize=8)(lambda lists: self._compile(language.with_lists(_thawed(lists))))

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
        return next(self.recognize_all([audio], **options))

    def recognize_all(
        self,
        items: Iterable[Any] | Mapping[str, Any],
        *,
        sampling_rate: int | None = None,
        lists: Lists | None = None,
        nbest: int | None = None,
    ) -> Iterator[Result]:
        """Yield one result for each item, in order and in bounded memory. A bad item gets an ``error`` result.

        :param sampling_rate: of arrays of samples; by default, the model's.
        :param lists: values to replace the grammar's rules of these names, for this call.
        """
        decoder = self._with_lists(_frozen(lists)) if lists else self._decoder
        settings = self.settings.updated({"nbest": nbest}) if nbest else self.settings
        for batch in self._batches(_inputs(items, sampling_rate)):
            yield from decoder.decode(batch, settings)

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
        return (self._with_lists(_frozen(lists)) if lists else self._decoder).language

    def lattices(self, audio: Any, *, sampling_rate: int | None = None, output_beam: float = 8.0) -> Any:
        """Return a ``k2.Fsa`` vector with the lattice of each input. It needs ``engine="k2"``.

        Its labels are those of :meth:`Graph.to_k2`, and its ``aux_labels`` index ``graph.fsa.symbols``.
        """
        inputs = _inputs(audio if _is_many(audio) else [audio], sampling_rate)
        batch = [hear(read(item, self.model), self.model) for item in inputs]
        return self._decoder.lattices(batch, self.settings, output_beam)

    def recognize_loaded(self, batch: Sequence[Loaded]) -> list[Result]:
        """Decode inputs that the caller has read and passed through the model, as jobs do in other threads."""
        return self._decoder.decode(batch, self.settings)

    def _compile(self, language: Language) -> Decoder:
        return Decoder(language, self.model, self.garbage_model, self.settings, self._engine, self._threads)

    def _batches(self, inputs: Iterable[Input]) -> Iterator[list[Loaded]]:
        """Group log-probs. A model on the CPU is so much slower than the search that its output never waits."""
        batch: list[Loaded] = []
        size = 0
        for item in inputs:
            loaded = read(item, self.model)
            batch.append(hear(loaded, self.model))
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


def _frozen(lists: Lists) -> tuple[Any, ...]:
    if any(isinstance(values, str) for values in lists.values()):
        raise K2garbError("A list cannot be one string", remedy='Write lists={"drink": ["tea", "chai"]}')
    return tuple(
        (name, isinstance(values, Mapping), tuple(values.items() if isinstance(values, Mapping) else values))
        for name, values in lists.items()
    )


def _thawed(lists: tuple[Any, ...]) -> Lists:
    return {name: dict(values) if is_mapping else values for name, is_mapping, values in lists}  # type: ignore[misc]
