"""One utterance's words and commands, with the look-ups that judging them needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from k2garb.decoding.alignment import Trace
from k2garb.grammar import Grammar, Match
from k2garb.graph.arcs import Role
from k2garb.language.language import Language
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens

PHRASE_PAUSE: Seconds = 0.6
"""A longer silence between two words ends a phrase."""

REMARK = 5
"""Any more words beside a command are talk of their own, unless they sound like a repair."""

Side = list[tuple[int, Seconds]]
"""Stray words on one side of a command, nearest first, each with the longest pause between it and the command."""

_CLEARLY_SAID = 2.0  # Cost a letter.
_WORD, _WILDCARD, _OUTER = int(Role.WORD), int(Role.WILDCARD), int(Role.OUTER)


@dataclass(slots=True)
class Candidate:
    """A command that is still to be judged.

    :param indices: its words and wildcards, in the turn.
    :param slots: for each of ``match.spans``, its part of ``indices``.
    """

    indices: list[int]
    slots: list[list[int]]
    match: Match | None


class Hypothesis:
    """A trace, parsed. Outer garbage separates commands; inner garbage is passed over."""

    def __init__(
        self, trace: Trace, symbols: Sequence[str], tokens: Tokens, frame_shift: Seconds, language: Language
    ) -> None:
        self.words, self.heard, self._greedy = trace
        self.frame_shift = frame_shift
        self.has_ngram_backing = bool(language.grammar and language.model)
        self._tokens, self._language = tokens, language
        self._free_swallowed_words(symbols)
        self._read(symbols, language)
        while len(self.candidates) > 1 and self._widen_a_wildcard():
            self._read(symbols, language)

    def _free_swallowed_words(self, symbols: Sequence[str]) -> None:
        """A word that was heard as it is written owns no other heard word, though the path may stretch it over one.

        Holding "a" through "a house" is cheaper than garbage, and would hide "house" from the guards.
        """
        for index in range(1, len(self.heard)):
            owner = self.heard[index].owner
            if owner < 0 or owner != self.heard[index - 1].owner:
                continue
            word = self.words[owner]
            for own, other in ((index - 1, index), (index, index - 1)):
                if self.heard_texts[own] == symbols[word.symbol]:
                    start, end, _ = self.heard[own]
                    self.words[owner] = word._replace(start=max(start, word.start), end=min(end, word.end))
                    self.heard[other] = self.heard[other]._replace(owner=-1)
                    break

    def _read(self, symbols: Sequence[str], language: Language) -> None:
        self.texts = [symbols[word.symbol] for word in self.words]
        self.candidates: list[Candidate] = []
        stretches: list[list[int]] = [[]]
        for index, word in enumerate(self.words):
            if word.role <= _WILDCARD:
                stretches[-1].append(index)
            elif word.role == _OUTER:
                stretches.append([])
        parsed = [self._parse(stretch, language) for stretch in stretches if stretch]
        self.in_grammar = bool(parsed) and all(parsed)

    def _widen_a_wildcard(self) -> bool:
        """Let a wildcard that fills a slot at a command's end run on to the next pause.

        The search prefers words to garbage, so it finds the command "stop" in "play don't stop me now".
        """
        words, ends = self.words, {c.indices[0]: c.indices[-1] for c in self.candidates}
        for candidate in self.candidates:
            first = last = candidate.indices[-1]
            if words[first].role != _WILDCARD or not any(first in slot for slot in candidate.slots):
                continue
            spoken = [words[index] for index in candidate.indices if words[index].role == _WORD]
            if sum(word.cost for word in spoken) > _CLEARLY_SAID * sum(word.letters for word in spoken):
                continue
            while (
                last + 1 < len(words) and (words[last + 1].start - words[last].end) * self.frame_shift <= PHRASE_PAUSE
            ):
                last = ends.get(last + 1, last + 1)
            if last > first:
                self.words = [*words[:first], words[first]._replace(end=words[last].end), *words[last + 1 :]]
                owners = [*range(first), *[-1] * (last - first + 1), *range(first + 1, len(self.words)), -1]
                self.heard = [word._replace(owner=owners[word.owner]) for word in self.heard]
                return True
        return False

    def _parse(self, stretch: list[int], language: Language) -> bool:
        heard = [self.under(i, i) if self.words[i].role == _WILDCARD else None for i in stretch]
        parse = language.parse([self.texts[index] for index in stretch], heard)
        for start, end, match in parse.commands:
            ranges = [(start, end), *((span.start, span.end) for span in match.spans)]
            words, *slots = ([stretch[i] for i in range(*part) if i not in parse.skipped] for part in ranges)
            self.candidates.append(Candidate(words, slots, match))
        return parse.in_grammar

    def expects(self, candidate: Candidate) -> bool:
        """Whether the turn has a dialogue state, and the command is one of that state's own."""
        grammar, roots = self._language.grammar, self._language.roots
        return bool(grammar and roots and self._is_sentence(candidate, grammar.with_roots(roots)))

    def is_fragment(self, candidate: Candidate) -> bool:
        """Whether the command is only loose values, and no sentence of the grammar."""
        grammar = self._language.grammar
        return grammar is not None and not self._is_sentence(candidate, grammar)

    def knows(self, word: str) -> bool:
        """Whether the language has this word."""
        return word in self._language.fsa.symbols

    def _is_sentence(self, candidate: Candidate, grammar: Grammar) -> bool:
        words = [self.texts[index] for index in candidate.indices]
        return grammar.match(words, words) is not None

    @cached_property
    def heard_texts(self) -> list[str]:
        """The text of each of ``heard``."""
        return self._text(0, None).split()

    def under(self, first: int, last: int) -> str:
        """Return what the model heard between the neighbours of the words ``first`` to ``last``."""
        start = self.words[first - 1].end if first else 0
        end = self.words[last + 1].start if last + 1 < len(self.words) else None
        return self._text(start, end)

    def leading(self, index: int, pause: Seconds) -> str:
        """Return what was heard since a command's spoken word, if it runs to within ``pause`` of this word."""
        start = self.words[index].start
        earlier = (i for candidate in self.candidates for i in candidate.indices if i < index)
        floor = max((self.words[i].end for i in earlier if self.words[i].role == _WORD), default=0)
        if not self._text(max(floor, start - round(pause / self.frame_shift)), start):
            return ""
        return self._text(floor, start)

    def _text(self, start: int, end: int | None) -> str:
        greedy = self._greedy[start:end]
        return self._tokens.text(greedy[greedy != self._tokens.blank].tolist())

    def span(self, indices: Sequence[int]) -> tuple[int, int]:
        """Return the first frame of these words, and the frame after their last."""
        return self.words[indices[0]].start, self.words[indices[-1]].end

    def strays(self, candidates: Sequence[Candidate]) -> list[int]:
        """Return the heard words that are no part of these commands, nor of a wildcard that fills a slot."""
        owners = {index for candidate in candidates for index in candidate.indices}
        strays = [index for index, word in enumerate(self.heard) if word.owner not in owners]
        if strays:
            filling = (self.words[i] for candidate in candidates for slot in candidate.slots for i in slot)
            for wildcard in (word for word in filling if word.role == _WILDCARD):
                strays = [index for index in strays if not self.overlaps(index, wildcard.start, wildcard.end)]
        return strays

    def overlaps(self, heard: int, start: int, end: int) -> bool:
        return self.heard[heard].start < end and start < self.heard[heard].end

    def around(self, candidate: Candidate, strays: Sequence[int]) -> "Surroundings":
        """Sort the stray words by where they are. A wildcard's words are not a command's edge."""
        spoken = [index for index in candidate.indices if self.words[index].role == _WORD]
        start, end = self.span(spoken or candidate.indices)
        before = [index for index in strays if self.heard[index].end <= start]
        after = [index for index in strays if self.heard[index].start >= end]
        inside = list(strays[len(before) : len(strays) - len(after)])
        return Surroundings(inside, list(self._outward(before[::-1], start)), list(self._outward(after, end)))

    def _outward(self, strays: Sequence[int], edge: int) -> Iterator[tuple[int, Seconds]]:
        longest, previous = 0, None
        for index in strays:
            if previous is not None and abs(index - previous) > 1:
                return  # Another command lies between.
            start, end, _ = self.heard[index]
            longest = max(longest, start - edge, edge - end)
            edge, previous = (end if start >= edge else start), index
            yield index, longest * self.frame_shift


@dataclass(slots=True)
class Surroundings:
    """The stray words of one command, as indices of ``Hypothesis.heard``."""

    inside: list[int]
    before: Side
    after: Side
