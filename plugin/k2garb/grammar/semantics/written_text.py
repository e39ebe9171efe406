"""Typed sentences: finding the reading that a grammar accepts, or how far any reading gets."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from k2garb.grammar.semantics.matcher import Matcher
from k2garb.grammar.semantics.threads import State
from k2garb.locales import find_locale
from k2garb.locales.sounds import frequency
from k2garb.result import GARB
from k2garb.text.compounds import MAX_PARTS, cuts, joined, regroup
from k2garb.text.numbers import Words
from k2garb.text.spoken import fold_accents, spoken_words, variants_of_each, written_tokens

_MAX_READINGS = 64  # Kept at each token.
_MAX_CUTS = 8  # Of one compound.
_RARER = 0.5  # In log10. A word that is typed without its accents is at least so much rarer than with them.

_Trail = tuple["_Trail | None", Words, int]


@dataclass(slots=True)
class Miss:
    """Why a sentence does not match.

    :param matched: the longest beginning, as typed, that some sentence has.
    :param rest: what follows it; empty if the sentence only stops too early.
    :param expected: the words that could follow ``matched``.
    :param could_end: whether ``matched`` is itself a sentence.
    """

    matched: str
    rest: str
    expected: Sequence[str]
    could_end: bool

    def __bool__(self) -> bool:
        return False


class TypedReader:
    """Tries each token's readings, missing accents, elisions, compounds, and leaving out skip words."""

    def __init__(self, matcher: Matcher, language: str, skip_words: Iterable[str], words: Collection[str]) -> None:
        self._matcher, self._language, self._vocabulary = matcher, language, words
        self._skipped = {tuple(spoken_words(text, language)) for text in skip_words} - {()}
        self._longest = max(map(len, self._skipped), default=0)
        self._accented: dict[str, list[str]] = {}
        for word in words:
            if not word.isascii():
                self._accented.setdefault(fold_accents(word.casefold()), []).append(word)

    def read(self, text: str) -> list[str] | Miss:
        found = self.read_tokens(written_tokens(text, self._language))
        return found if isinstance(found, Miss) else [word for words in found for word in words]

    def read_tokens(self, tokens: list[str]) -> list[Words] | Miss:
        """Return the words said for each token. A word that joins several tokens is the last one's."""
        readings = list(map(self._readings, tokens, variants_of_each(tokens, self._language)))
        reached: list[dict[State, _Trail | None]] = [{self._matcher.start: None}]
        furthest = 0
        for end in range(1, len(tokens) + 1):
            states: dict[State, _Trail | None] = {}
            for start, words in self._ways_to(end, readings):
                for state, trail in reached[start].items():
                    if len(states) < _MAX_READINGS and (after := self._matcher.advance(state, words)):
                        states.setdefault(after, (trail, words, end - start))
            reached.append(states)
            if states:
                furthest = end
            elif end - furthest > max(self._longest, MAX_PARTS):
                break
        ends = [trail for state, trail in reached[furthest].items() if state.accept]
        if ends and furthest == len(tokens):
            return _unwind(ends[0])
        first, *others = reached[furthest]
        expected = sorted({*first.following()}.union(*map(State.following, others))) if others else first.following()
        return Miss(" ".join(tokens[:furthest]), " ".join(tokens[furthest:]), expected, bool(ends))

    def _readings(self, token: str, variants: Iterable[Words]) -> list[Words]:
        if token == GARB:
            return [(GARB,)]
        readings = list(variants)
        if self._accented or not token.isascii():
            readings.append(tuple(map(self._as_in_grammar, readings[0])))
        return readings if self._language == "en" else [*readings, *self._regrouped(readings[0])]

    def _as_in_grammar(self, typed: str) -> str:
        """Return the grammar's word that differs only in accents, unless the typed one is a word of its own."""
        folded, locale = fold_accents(typed, self._language), find_locale(self._language)
        if typed in self._vocabulary or folded in self._vocabulary:
            return typed if typed in self._vocabulary else folded
        bare = fold_accents(typed.casefold())
        for word in self._accented.get(bare, ()):
            if fold_accents(word, self._language).casefold() == folded.casefold():
                return word
            if typed == bare and (frequency(typed, locale) or 0) <= max(0, (frequency(word, locale) or 0) - _RARER):
                return word
        return typed

    def _regrouped(self, words: Words) -> Iterator[Words]:
        if len(words) == 1:
            yield from islice(cuts(words[0], self._vocabulary, self._language), _MAX_CUTS)
        else:
            yield tuple(each.word for each in regroup(words, self._vocabulary, self._language))

    def _ways_to(self, end: int, readings: list[list[Words]]) -> Iterator[tuple[int, Words]]:
        """Yield each earlier position from which to get here, with the words said on the way."""
        for words in readings[end - 1]:
            yield end - 1, words
        for start in range(max(end - self._longest, 0), end):
            if tuple(word for each in readings[start:end] for word in each[0]) in self._skipped:
                yield start, ()
        for start in range(max(end - MAX_PARTS, 0), end - 1) if self._language != "en" else ():
            parts = [word for each in readings[start:end] for word in each[0]]
            if 1 < len(parts) <= MAX_PARTS and (whole := joined(parts, self._vocabulary, self._language)):
                yield start, (whole,)


def _unwind(trail: _Trail | None) -> list[Words]:
    parts = []
    while trail:
        trail, words, tokens = trail
        parts += [words, *[()] * (tokens - 1)]
    return parts[::-1]
