"""The public API."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, overload

from k2garb.acoustic import AcousticModel, load_model
from k2garb.corpus.inputs import Input, as_input
from k2garb.decoder import Decoder, checked
from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.garbage import GarbageModel, find_garbage_model
from k2garb.grammar import Grammar, load_grammar
from k2garb.graph.compile import Graph
from k2garb.graph.language import Language
from k2garb.result import Result
from k2garb.search import engine_class
from k2garb.text.lexicon import Lexicon, read_lexicon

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
        self.model = (
            model if isinstance(model, AcousticModel) else load_model(model and os.fspath(model), device)
        )
        self.garbage_model = (
            garbage_model
            if isinstance(garbage_model, GarbageModel)
            else find_garbage_model(self.settings.garbage_model)
        )
        self._engine = engine_class(engine)
        self._threads = threads or os.cpu_count() or 1
        self._decoder = self._compile(language)
        self._with_lists = lru_cache(maxsize=8)(
            lambda lists: self._compile(language.with_lists(_thawed(lists)))
        )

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
        if isinstance(audio, Iterable) and not isinstance(audio, str | bytes) and not hasattr(audio, "shape"):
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
        pairs = items.items() if isinstance(items, Mapping) else ((None, item) for item in items)
        inputs = (as_input(item, index, sampling_rate, id) for index, (id, item) in enumerate(pairs))
        for batch in self._batches(inputs):
            ready = [(id, value) for id, value in batch if not isinstance(value, K2garbError)]
            decoded = iter(decoder.decode(*zip(*ready, strict=True), settings) if ready else ())
            for id, value in batch:
                yield Result(id, "error", str(value)) if isinstance(value, K2garbError) else next(decoded)

    def _compile(self, language: Language) -> Decoder:
        return Decoder(language, self.model, self.garbage_model, self.settings, self._engine, self._threads)

    def _batches(self, inputs: Iterable[Input]) -> Iterator[list[tuple[str, Any]]]:
        """Group ids with their log-probs or their errors. The model is so slow that its output never waits."""
        batch: list[tuple[str, Any]] = []
        size, kind = 0, None
        for item in inputs:
            value, computed = log_probs_or_error(item, self.model)
            if not isinstance(value, K2garbError):
                if batch and kind not in (None, getattr(value, "device", "cpu")):
                    yield batch
                    batch, size = [], 0
                size, kind = size + len(value) * value.shape[1], getattr(value, "device", "cpu")
            batch.append((item.id, value))
            if computed or size >= _BATCH_VALUES or len(batch) >= _BATCH_SIZE:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def log_probs_or_error(item: Input, model: AcousticModel) -> tuple[Any, bool]:
    """Return the item's log-probs or its own error, and whether the model ran. A broken model is raised."""
    try:
        stored = item.stored(model)
        if stored is not None:
            return checked(stored, len(model.tokens)), False
        samples = item.samples(model.sampling_rate)
    except K2garbError as error:
        return error, False
    model.prepare()
    try:
        return checked(model.log_probs(samples), len(model.tokens)), True
    except K2garbError as error:
        return error, True


def _frozen(lists: Lists) -> tuple[Any, ...]:
    if any(isinstance(values, str) for values in lists.values()):
        raise K2garbError("A list cannot be one string", remedy='Write lists={"drink": ["tea", "chai"]}')
    return tuple(
        (name, isinstance(values, Mapping), tuple(values.items() if isinstance(values, Mapping) else values))
        for name, values in lists.items()
    )


def _thawed(lists: tuple[Any, ...]) -> Lists:
    return {name: dict(values) if is_mapping else values for name, is_mapping, values in lists}  # type: ignore[misc]
