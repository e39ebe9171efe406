"""The public API."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar, Unpack, cast, overload

from k2garb.acoustic import AcousticModel, TransducerModel, load_model
from k2garb.acoustic.languages import check_locale, default_model
from k2garb.acoustic.transducer.model import require_ctc
from k2garb.batching import InContext, map_batches, run_model
from k2garb.decoding.cache import DecoderCache, frozen
from k2garb.decoding.context import Context
from k2garb.decoding.decoder import CtcDecoder, Decoder
from k2garb.decoding.text import parse_text
from k2garb.decoding.transducer import TransducerDecoder
from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.garbage import GarbageModel, find_garbage_model
from k2garb.gestures import Gesture, read_gestures
from k2garb.grammar import Grammar, load_grammar
from k2garb.grammar.formats.grammar_file import language_of
from k2garb.graph.compile import Graph
from k2garb.inputs.inputs import Input, as_input
from k2garb.inputs.log_probs import Loaded, read
from k2garb.jit import available_cores
from k2garb.language.kinds import Lists
from k2garb.language.language import Language
from k2garb.result import Result
from k2garb.search import Engine, engine_class
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon, read_lexicon

if TYPE_CHECKING:
    import k2

    from k2garb.live import Stream, TurnResult

_T = TypeVar("_T")


class _ArrayLike(Protocol):
    @property
    def shape(self) -> Sequence[int]: ...


class _CutLike(Protocol):
    def load_audio(self) -> object: ...


Utterance = Pathlike | _CutLike | _ArrayLike | Input
"""An audio file's path, a Lhotse cut or recording, or an array or tensor of samples or of log-probs."""

Utterances = Iterable[Utterance] | Mapping[str, Utterance]
Gestures = Gesture | Mapping[str, object] | Iterable[Gesture | Mapping[str, object]]
SettingValue = float | bool | str | Sequence[str] | Mapping[str, str] | None
ModelSource = Pathlike | AcousticModel | None


class _Options(TypedDict, total=False):
    sampling_rate: int | None
    lists: Lists | None
    nbest: int | None


class Recognizer:
    """Recognises speech in one language with one acoustic model.

    Threads may share it. It can be pickled for another process, where it loads and compiles what it needs again.

    :param model: a Hugging Face name or folder, or an :class:`AcousticModel`. Weights load at the first audio.
    :param device: where the model runs; ``auto`` takes a GPU if there is one.
    :param threads: utterances searched at once, and worker processes beside a GPU; by default, one for each core.
    :param garbage_model: a :class:`GarbageModel`, or the name of one.
    :param state: the dialogue state of all inputs, in place of their own.
    :param settings: fields of :class:`Settings`, to override the language's and those tuned for this model.
    """

    def __init__(
        self,
        language: Language,
        model: ModelSource = None,
        *,
        device: str = "auto",
        engine: str = "auto",
        threads: int | None = None,
        garbage_model: GarbageModel | str | None = None,
        state: str | None = None,
        **settings: SettingValue,
    ) -> None:
        if not isinstance(garbage_model, GarbageModel):
            settings["garbage_model"] = garbage_model
        self.language = language
        self.state = state
        if not isinstance(model, AcousticModel):
            model = load_model(os.fspath(model or default_model(language.locale)), device)
        self.model = model
        check_locale(model.name, language.locale)
        if engine not in ("auto", "cpu"):
            require_ctc(model, f"The {engine} engine")
        self.settings = language.settings_for(self.model.name, self.model.tokens.subword, settings)
        self.garbage_model = (
            garbage_model
            if isinstance(garbage_model, GarbageModel)
            else find_garbage_model(self.settings.garbage_model)
        )
        self._engine, self._threads = engine_class(engine), threads
        self.workers = threads if engine in ("auto", "cpu") and not isinstance(model, TransducerModel) else 0
        """The most worker processes of a long run on a GPU. A search that uses the GPU needs this process."""
        self._compile()

    @classmethod
    def from_grammar(
        cls,
        grammar: Pathlike | Grammar,
        model: ModelSource = None,
        *,
        lexicon: Pathlike | Lexicon | None = None,
        locale: str | None = None,
        **options: Any,
    ) -> "Recognizer":
        """Recognise the sentences of a grammar. ``options`` are the constructor's.

        :param locale: as for :func:`load_grammar`.
        """
        grammar = grammar if isinstance(grammar, Grammar) else load_grammar(grammar, locale=locale)
        if locale and language_of(locale) != (own := language_of(grammar.locale)):
            cause = f"The grammar's language is {own}, and the locale is {locale}"
            raise K2garbError(cause, remedy="Give the locale where the grammar is loaded, or leave it out")
        lexicon = read_lexicon(lexicon) if isinstance(lexicon, str | os.PathLike) else lexicon
        return cls(Language.from_grammar(grammar, lexicon), model, **options)

    @classmethod
    def load(cls, folder: Pathlike, model: ModelSource = None, **options: Any) -> "Recognizer":
        """Recognise a language that ``k2garb build`` stored. ``options`` are the constructor's."""
        return cls(Language.load(folder), model, **options)

    def with_settings(self, **changes: SettingValue) -> "Recognizer":
        """Return a copy with other settings. It shares the model, and the graphs unless the changes affect them."""
        other = copy(self)
        other.settings = self.settings.updated(changes)
        self.language.check_intents(Settings().updated(changes))
        if other.settings.garbage_model != self.settings.garbage_model:
            other.garbage_model = find_garbage_model(other.settings.garbage_model)
        if other.settings.graph != self.settings.graph:
            other._compile()
        return other

    @property
    def graph(self) -> Graph:
        return self.graph_for()

    @overload
    def recognize(  # type: ignore[overload-overlap]  # A path and an array are iterable too.
        self,
        audio: Utterance,
        *,
        state: str | None = None,
        gestures: Gestures | None = None,
        **options: Unpack[_Options],
    ) -> Result: ...
    @overload
    def recognize(
        self,
        audio: Utterances,
        *,
        state: str | Sequence[str | None] | None = None,
        gestures: Sequence[Gestures | None] | None = None,
        **options: Unpack[_Options],
    ) -> list[Result]: ...
    def recognize(self, audio: Any, *, gestures: Any = None, **options: Any) -> Result | list[Result]:
        """Return the :class:`Result` of a path, a cut, samples or ``(frames, columns)`` log-probs.

        A list, a ``CutSet`` or a mapping from ids gives a list of results. The options are those of
        :meth:`recognize_all`.
        """
        if _is_many(audio):
            return list(self.recognize_all(audio, gestures=gestures, **options))
        (result,) = self.recognize_all([audio], gestures=[gestures], **options)
        return result

    def recognize_all(
        self,
        items: Utterances,
        *,
        sampling_rate: int | None = None,
        state: str | Sequence[str | None] | None = None,
        lists: Lists | None = None,
        gestures: Sequence[Gestures | None] | None = None,
        nbest: int | None = None,
    ) -> Iterator[Result]:
        """Yield one result for each item, in order and in bounded memory. A bad item gets an ``error`` result.

        :param sampling_rate: of arrays of samples; by default, the model's.
        :param lists: values to replace the grammar's rules of these names, for this call.
        :param state: the dialogue state, or a list with one for each item. By default a cut's own is used.
        :param gestures: likewise, each item's pen events: dicts with ``start``, ``end`` and ``target``.
        """
        states = [self._state(own) for own in _for_each(items, "state", state)]
        for name in set(states):
            self.language.resolve_state(name, required=True)
        events = [None if own is None else read_gestures(own) for own in _for_each(items, "gestures", gestures)]
        inputs = map(InContext, _inputs(items, sampling_rate), cycle(states), cycle(events))
        work = partial(_decode, self._context(None, lists), nbest)
        for results in map_batches(work, inputs, self.model, self.workers, read_ahead=False):
            yield from results

    def recognize_loaded(self, batch: Sequence[Loaded]) -> list[Result]:
        """Decode inputs that the caller has read and passed through the model."""
        return self._context(None, None).decode([replace(one, state=self.state or one.state) for one in batch])

    def parse(self, text: str, *, state: str | None = None, lists: Lists | None = None) -> Result:
        """Return the result of typed text, or of another recogniser's output, by the same decision as for speech."""
        language = self.language_for(state, lists)
        result = parse_text(language, text, self.settings)
        result.state = language.state
        return result

    def in_context(self, state: str | None = None, lists: Lists | None = None) -> Context:
        """Compile a dialogue state with run-time lists. Its graph is kept as long as the returned object is."""
        self.language.resolve_state(self._state(state), required=True)
        context = self._context(state, lists)
        context.decoder()
        return context

    def stream(self, **options: Any) -> "Stream":
        """Return a :class:`~k2garb.live.Stream`, which cuts live audio or log-probs into turns."""
        from k2garb.live import Stream

        return Stream(self, **options)

    def turns(self, audio: Utterance, **options: Any) -> "list[TurnResult]":
        """Return a result for each turn of one long recording. See :func:`~k2garb.live.cut_into_turns`."""
        from k2garb.live import cut_into_turns

        return cut_into_turns(self, audio, **options)

    def language_for(self, state: str | None = None, lists: Lists | None = None, pen: bool = False) -> Language:
        """Return the language that is searched in this context, once its graph is compiled."""
        return self.in_context(state, lists).language(pen)

    def graph_for(self, state: str | None = None, lists: Lists | None = None, pen: bool = False) -> Graph:
        """Return the graph that is searched in this context."""
        return self._ctc_decoder("A decoding graph", state, lists, pen).graph

    def lattices(
        self,
        audio: Utterance | Utterances,
        *,
        sampling_rate: int | None = None,
        state: str | None = None,
        lists: Lists | None = None,
        output_beam: float = 8.0,
    ) -> "k2.Fsa":
        """Return a ``k2.Fsa`` vector with the lattice of each input. It needs ``engine="k2"``.

        Its labels are those of :meth:`Graph.to_k2`, and its ``aux_labels`` index the ``fsa.symbols`` of
        :meth:`graph_for`. It has ``lm_scores``. Given log-probs as tensors, its scores keep their gradients.
        """
        inputs = _inputs(cast(Utterances, audio if _is_many(audio) else [audio]), sampling_rate)
        batch = [run_model(read(item, self.model, keep_gradients=True), self.model) for item in inputs]
        if self._state(state) is None:
            states = {self.language.resolve_state(one.state) for one in batch if not one.error}
            if len(states) > 1:
                cause = "The inputs are in different dialogue states, and their lattices would number words differently"
                raise K2garbError(cause, remedy="Give the inputs of one state at a time, or give state=")
            state = next(iter(states), None)
        return self._ctc_decoder("A lattice", state, lists).lattices(batch, self.settings, output_beam)

    def _ctc_decoder(self, what: str, state: str | None, lists: Lists | None, pen: bool = False) -> CtcDecoder:
        require_ctc(self.model, what)
        return cast(CtcDecoder, self.in_context(state, lists).decoder(pen))

    def _compile(self) -> None:
        """Start with no decoders but that of the recognizer's own state, so that a bad language fails at once."""
        compile = partial(_decoder, self.model, self.garbage_model, self.settings, self._engine, self._threads)
        self._decoders = DecoderCache(compile)
        self.in_context()

    def _context(self, state: str | None, lists: Lists | None) -> Context:
        return Context(self.language, self._decoders, self.settings, self._state(state), frozen(lists))

    def _state(self, given: str | None) -> str | None:
        return self.state if given is None else given


def _decoder(
    model: AcousticModel,
    garbage: GarbageModel,
    settings: Settings,
    engine: type[Engine],
    threads: int | None,
    language: Language,
) -> Decoder:
    if isinstance(model, TransducerModel):
        return TransducerDecoder(language, model, garbage, settings)
    return CtcDecoder(language, model, garbage, settings, engine, threads or available_cores())


def _decode(context: Context, nbest: int | None, batch: list[Loaded]) -> list[Result]:
    return context.decode(batch, nbest)


def _is_many(audio: object) -> bool:
    return isinstance(audio, Iterable) and not isinstance(audio, str | bytes) and not hasattr(audio, "shape")


def _inputs(items: Utterances, sampling_rate: int | None) -> Iterator[Input]:
    pairs = items.items() if isinstance(items, Mapping) else ((None, item) for item in items)
    return (as_input(item, index, sampling_rate, id) for index, (id, item) in enumerate(pairs))


def _for_each(items: Utterances, name: str, given: str | Sequence[_T] | None) -> Sequence[_T | str | None]:
    """Return the caller's entry for each item, or the one entry that is for them all."""
    if given is None or isinstance(given, str):
        return [given]
    if not (isinstance(given, list | tuple) and isinstance(items, Sized) and len(given) == len(items)):
        raise K2garbError(f"{name} does not match the inputs", remedy="Give a list with one entry for each input")
    return given
