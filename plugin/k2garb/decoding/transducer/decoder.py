"""From a transducer's frames to results, for one language."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from k2garb.acoustic import TransducerModel
from k2garb.acoustic.languages import spoken_languages
from k2garb.acoustic.transducer.frames import Encoded
from k2garb.acoustic.transducer.joint import Search, Trellis
from k2garb.acoustic.transducer.model import require_ctc
from k2garb.arrays import Array
from k2garb.decoding.decision import decide
from k2garb.decoding.decoder import Decoder, may_have_rivals
from k2garb.decoding.hypothesis import Hypothesis, PathWord, Rival, texts
from k2garb.decoding.nbest import alternative
from k2garb.decoding.transducer.other_language import other_language
from k2garb.decoding.transducer.other_script import foreign_tokens, greedy_in_script
from k2garb.decoding.transducer.passes import Passes
from k2garb.decoding.transducer.scorer import TransducerScorer
from k2garb.decoding.transducer.timing import (
    TimedText,
    on_greedy_times,
    spoken_greedy,
    with_boundary_garbage,
)
from k2garb.decoding.turn import TurnContext
from k2garb.fsa.fsa import Fsa
from k2garb.garbage.models import BestToken, GarbageModel
from k2garb.graph.arcs import Role
from k2garb.graph.letters import Letters, compile_letters
from k2garb.language.language import Language
from k2garb.locales import find_locale
from k2garb.locales.sounds import homophones
from k2garb.result import Result
from k2garb.search.transducer.beam import Found
from k2garb.search.transducer.nearest import nearest_path
from k2garb.search.transducer.reader import Reader
from k2garb.settings import GraphSettings, Settings
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.tokens import Tokens

_TOGETHER = 16  # Utterances whose searches share the networks' calls.
_SENTENCE = GraphSettings(garbage=False)

_LETTERS: WeakKeyDictionary[Tokens, dict[str, Letters]] = WeakKeyDictionary()


class Entry(NamedTuple):
    """One entry of an n-best list."""

    words: list[PathWord]
    cost: float

    @property
    def sentence(self) -> list[str]:
        return [word.text for word in self.words if word.role <= Role.WILDCARD]


class TransducerDecoder(Decoder):
    """A graph of letters, which the model's text is read through."""

    model: TransducerModel

    def __init__(self, language: Language, model: TransducerModel, garbage: GarbageModel, settings: Settings) -> None:
        super().__init__(language, model)
        if type(garbage) is not BestToken:
            require_ctc(model, "A garbage model other than 'best'")
        known, locale = _LETTERS.setdefault(model.tokens, {}), language.locale
        self._letters = known.get(locale) or known.setdefault(locale, Letters(model.tokens, locale))
        self._lexicon = language.lexicon if language.is_ngram else self._with_homophones(language.fsa.symbols)
        self._vocabulary = frozenset(language.fsa.symbols)
        self._is_foreign = foreign_tokens(self._letters.written, language.fsa.symbols)
        self._graph = compile_letters(language.fsa, self._letters, settings, self._lexicon, language.places)

    @property
    def fsa(self) -> Fsa:
        return self._graph.graph.fsa

    def _with_homophones(self, words: Iterable[str]) -> Lexicon:
        """A model may write "for" for "four". One that the language has too, whole or spelt, stands only for itself."""
        known, locale, lexicon = set(words), find_locale(self.language.locale), dict(self.language.lexicon)
        for word in known:
            others = [other for other in homophones(word, locale) if self._letters.spell(other)]
            others = [other for other in others if other not in known and not known.issuperset(other.replace("'", ""))]
            if others:
                lexicon[word] = [*lexicon.get(word, ()), *others]
        return lexicon

    def hypotheses(self, log_probs: Sequence[Any], settings: Settings) -> tuple[list[Hypothesis], list[list[Entry]]]:
        """Search utterances together, and return what the verifier needs of each, and their n-best lists."""
        searched = self.model.joint.run([self._search(Encoded.of(frames), settings) for frames in log_probs])
        return [hypothesis for hypothesis, _ in searched], [nbest for _, nbest in searched]

    def warm_up(self, settings: Settings) -> None:
        """Load what only a doubtful or a rejected turn needs."""
        trellis = Trellis(np.zeros((1, self.model.encoder_size), np.float32), self.model.tokens.blank)
        passes = Passes(trellis, self.model.joint, self._graph, self.language, settings)
        self.model.joint.run([passes.over_all_frames()])
        reader = Reader(self._graph, self.language.locale, settings.search_beam, settings.max_active_states)
        reader.after(reader.start(), int(self._letters.lengths.argmax()))
        if settings.garbage and not self.language.is_ngram:
            nearest_path(self._graph, np.zeros(1, np.int32))
        other_language([], find_locale(self.language.locale).code, spoken_languages(self.model.name or ""))

    def _decode(self, ids: Sequence[str], log_probs: Sequence[Any], settings: Settings) -> list[Result]:
        results = []
        for first in range(0, len(ids), _TOGETHER):  # A hypothesis holds on to the joiner's outputs.
            batch = slice(first, first + _TOGETHER)
            for id, hypothesis, nbest in zip(ids[batch], *self.hypotheses(log_probs[batch], settings), strict=True):
                turn = TurnContext(hypothesis, self.language, settings)
                results.append(result := decide(id, turn))
                if result.status == "rejected":
                    result.reason = self._language_reason(turn) or result.reason
                if settings.nbest > 1 and result.status != "no_speech":
                    result.alternatives = [alternative(*entry, turn) for entry in nbest[: settings.nbest]]
        return results

    def _language_reason(self, turn: TurnContext) -> str | None:
        code = turn.locale.code
        words = [word for word in turn.greedy_texts if len(word) > 1 and word not in self._vocabulary]
        other = other_language(words, code, spoken_languages(self.model.name or ""))
        return other and f"another language: the speech seems to be in {other!r}, and the locale is {code!r}"

    def _search(self, encoded: Encoded, settings: Settings) -> Search[tuple[Hypothesis, list[Entry]]]:
        """Greedy text that is all the grammar's, and sure of each word, needs no beam."""
        model, language = self.model, self.language
        trellis, edges = Trellis(encoded.vectors, model.tokens.blank), _edges(encoded.clock, model.frame_shift)
        emissions = yield from greedy_in_script(trellis, model.joint, self._letters.written, self._is_foreign)
        greedy = TimedText(emissions, self._letters.written, edges)
        if not greedy.text.strip():
            return Hypothesis([], []), []
        passes, found = Passes(trellis, model.joint, self._graph, language, settings), list[Found]()
        is_one_best = not language.is_ngram and settings.nbest == 1
        if is_one_best and (words := passes.as_sentence(greedy)):
            hypothesis = self._hypothesis(trellis, greedy, [Entry(greedy.path_words(words), 0.0)])
            if not may_have_rivals(hypothesis):
                return hypothesis, []
            found = yield from passes.among_sentences(greedy, words)
        if not found and is_one_best and settings.garbage:
            found = yield from passes.where_in_doubt(greedy, self._vocabulary)
        elif not found:
            found = yield from passes.over_all_frames()
        nbest = self._nbest(found, edges, settings)
        hypothesis = self._hypothesis(trellis, greedy, nbest, settings.garbage)
        return hypothesis, [Entry(on_greedy_times(words, hypothesis.greedy), cost) for words, cost in nbest]

    def _nbest(self, found: Sequence[Found], edges: tuple[Array, Array], settings: Settings) -> list[Entry]:
        """Sum the ways to write each sentence, and add the language's second pass."""
        groups: dict[tuple[str, ...], list[Found]] = {}
        for one in found:
            groups.setdefault(tuple(word.text for word in one.words), []).append(one)
        entries = [
            Entry(
                TimedText(own[0].emissions, self._letters.written, edges).path_words(own[0].words),
                -float(np.logaddexp.reduce([-one.cost for one in own])),
            )
            for own in groups.values()
        ]
        added = self.language.rescore([entry.sentence for entry in entries], settings) if entries else []
        rescored = (entry._replace(cost=entry.cost + more) for entry, more in zip(entries, added, strict=True))
        return sorted(rescored, key=lambda entry: entry.cost)

    def _hypothesis(
        self, trellis: Trellis, text: TimedText, nbest: Sequence[Entry], garbage: bool = False
    ) -> Hypothesis:
        path, written = nbest[0].words if nbest else [], text.written_words(self.language.locale)
        greedy, sources = spoken_greedy(written, path, self.language.locale)
        scorer = TransducerScorer(
            trellis, self.model.joint, self._sentence_reader, text.emissions, written, texts(greedy), sources
        )
        rivals = [Rival(entry.sentence, entry.cost - nbest[0].cost) for entry in nbest[1:]]
        words = on_greedy_times(path, greedy)
        words = with_boundary_garbage(words, greedy) if garbage else words
        return Hypothesis(words, greedy, scorer, rivals)

    def _sentence_reader(self, sentence: Sequence[str]) -> Reader:
        words = Fsa.from_arcs([(i, i + 1, word, 0.0) for i, word in enumerate(sentence)], {len(sentence): 0.0})
        graph = compile_letters(words, self._letters, _SENTENCE, self._lexicon)
        return Reader(graph, self.language.locale, np.inf, graph.graph.fsa.num_states)


def _edges(clock: Array, frame_shift: float) -> tuple[Array, Array]:
    """Return when each frame starts and ends. Frames of padding share the time of the frame beside them."""
    first, stop = np.searchsorted(clock, clock), np.searchsorted(clock, clock, side="right")
    starts = clock + (np.arange(len(clock)) - first) / np.maximum(stop - first, 1)
    return starts * frame_shift, (starts + 1 / np.maximum(stop - first, 1)) * frame_shift
