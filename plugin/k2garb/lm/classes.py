"""Word classes: each is a token of the n-gram, and an automaton of its members."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from k2garb.arrays import Array, ids_in, spread
from k2garb.errors import K2garbError, Place
from k2garb.fsa import Fsa
from k2garb.fsa.operations import Phrase, phrase_fsa, phrases_of, union
from k2garb.grammar.grammar import builtin_grammar
from k2garb.lm.sentences import Sentences, vocabulary
from k2garb.lm.spans import Matcher, Spans
from k2garb.text.spoken import in_capitals, spoken_variants

RESERVED_NAMES = ("s", "/s", "unk")
"""Their tokens mean something else to an n-gram."""

_MAX_LISTING_STEPS = 200_000
_builtin = lru_cache(maxsize=64)(builtin_grammar)


def class_token(name: str) -> str:
    """Return the n-gram's word for a class."""
    return f"<{name}>"


@dataclass(frozen=True, eq=False)
class WordClass:
    """A class's members, as an epsilon-free automaton of probabilities that does not accept the empty phrase.

    :param values: for a class that fills the slot of its name, each spoken phrase's written form.
    :param builtin: the built-in rule that gives its members their values instead, in the language ``locale``.
    """

    name: str
    fsa: Fsa
    values: Mapping[str, Any] | None = None
    builtin: str | None = None
    locale: str = "en"

    @classmethod
    def of_builtin(
        cls, rule: str, name: str | None = None, place: Place | None = None, locale: str = "en"
    ) -> "WordClass":
        """Return a rule such as ``builtin.date`` as a class that fills a slot, by default the slot ``date``."""
        try:
            return cls(name or rule, _builtin(rule, locale).to_fsa(), {}, rule, locale)
        except K2garbError as error:
            raise K2garbError(error.cause, place, error.remedy) from None

    @property
    def slot(self) -> str:
        return self.name.split(".")[1] if self.name == self.builtin else self.name

    def value(self, words: Sequence[str]) -> Any:
        """Return what a member puts in the slot."""
        match = _builtin(self.builtin, self.locale).match(words) if self.builtin else None
        return match.slots["value"] if match else (self.values or {})[" ".join(words)]

    @classmethod
    def of(
        cls,
        name: str,
        members: Iterable[str] | Mapping[str, float],
        place: Place | None = None,
        language: str = "en",
    ) -> "WordClass":
        """Build from written members, equally likely or weighted. A member's readings share its weight."""
        weights = members if isinstance(members, Mapping) else dict.fromkeys(members, 1.0)
        total, capitals = sum(weights.values()), in_capitals(weights)
        phrases: defaultdict[Phrase, float] = defaultdict(float)
        values: dict[str, str] = {}
        for member, weight in weights.items():
            readings = [r for r in spoken_variants(member.lower() if capitals else member, language) if r]
            if not readings:
                raise K2garbError(f"The member {member!r} of {name} has no words", place, "Remove it")
            for reading in readings if weight else ():
                phrases[reading] += weight / total / len(readings)
                values.setdefault(" ".join(reading), member)
        return cls(name, phrase_fsa(phrases), values)

    @cached_property
    def phrases(self) -> dict[Phrase, float] | None:
        """The members' probabilities; None if they are too many to list."""
        return phrases_of(self.fsa, _MAX_LISTING_STEPS)

    def single_words(self) -> set[str]:
        """Return the members that are one word."""
        first = slice(0, self.fsa.offsets[1])
        whole = np.isfinite(self.fsa.final[self.fsa.dst[first]])
        return {self.fsa.symbols[label] for label in self.fsa.label[first][whole].tolist()}


class Classes(Mapping[str, WordClass]):
    """Classes by token. The label of a span that one of them matched is its position here."""

    def __init__(self, classes: Iterable[WordClass] = ()) -> None:
        self._classes = {class_token(each.name): each for each in classes}
        self.tokens: Sequence[str] = tuple(self._classes)

    def __getitem__(self, token: str) -> WordClass:
        return self._classes[token]

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)

    @cached_property
    def _matcher(self) -> tuple[Matcher, Array]:
        fsas = [each.fsa for each in self.values()]
        owners = np.repeat(np.arange(-1, len(fsas)), [1, *(fsa.num_states for fsa in fsas)])
        return Matcher(union(fsas, np.ones(len(fsas)).tolist())), owners

    def spans(self, text: Sentences) -> Spans:
        """Return every stretch of the text that is a member of a class."""
        if not self:
            return Spans.concatenate([])
        matcher, owners = self._matcher
        found = matcher.spans(text, np.arange(len(text.tokens)))
        return found._replace(label=owners[found.label]).merged()

    def members(self, text: Sentences) -> Spans:
        """Return members that do not overlap: from the left, the longest, in its likeliest class."""
        spans = self.spans(text)
        spans = spans.take(np.lexsort((spans.label, -spans.logprob, -spans.end, spans.start)))
        chosen, free = [], 0
        for row, (start, end) in enumerate(zip(spans.start.tolist(), spans.end.tolist(), strict=True)):
            if start >= free:
                chosen.append(row)
                free = end
        return spans.take(np.array(chosen, np.intp))

    def uncovered(self, text: Sentences, wanted: Array) -> Array:
        """Return the wanted tokens that remain when members that do not overlap cover as many as they can."""
        spans, before = self.spans(text), np.append(0, np.cumsum(wanted))
        spans = spans.take(np.flatnonzero(before[spans.end] > before[spans.start]))
        spans = spans.take(np.argsort(spans.end, kind="stable"))
        gains = (before[spans.end] - before[spans.start]).tolist()
        earlier = np.searchsorted(spans.end, spans.start, "right").tolist()
        best = [0]  # The most that the first n spans can cover.
        for gain, count in zip(gains, earlier, strict=True):
            best.append(max(best[-1], best[count] + gain))
        left, row = wanted.copy(), len(gains)
        while row:
            if best[row] == best[row - 1]:
                row -= 1
            else:
                left[spans.start[row - 1] : spans.end[row - 1]] = False
                row = earlier[row - 1]
        return left

    def normalise(self, text: Sentences, members: Spans | None = None) -> Sentences:
        """Return the normalised utterances: the text with its class's token for each of :meth:`members`."""
        if not self:
            return text
        members = members or self.members(text)
        words = vocabulary(text.words, self.tokens)
        tokens = text.tokens.copy()
        tokens[members.start] = ids_in(words, self.tokens)[members.label]
        return Sentences(words, np.delete(tokens, spread(members.start + 1, members.end)[1]))
