"""A sentence of the grammar that was said in another order, such as "a train to york from leeds"."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import NamedTuple

from k2garb.grammar import Grammar, Match, SlotSpan
from k2garb.grammar.semantics.matcher import Matcher, State
from k2garb.locales import Locale

MAX_JUMPS = 5
MAX_STEPS = 500
"""How many partial sentences the search extends."""

_Word = int | str
"""The position of a word that was said, or an article that was left out."""


class Reordering(NamedTuple):
    """A sentence's meaning, with spans that index the words as they were said.

    :param used: the positions of its words.
    :param meanings: how many meanings were reached as easily as this one, itself included.
    """

    match: Match
    used: frozenset[int]
    meanings: int


class _Path(NamedTuple):
    state: State
    words: tuple[_Word, ...]
    unused: frozenset[int]
    last: int
    jumps: int


class Reorderer:
    """Finds the sentence that uses most of the words, with the fewest jumps among them.

    A phrase moves only with a slot in it, and a bare value does not move to the front, so a question and its statement
    stay apart. A value and a number stay whole, and a wildcard takes nothing. A value that could fill another of the
    sentence's slots moves only with a word that gives it its role. An article may be left out.
    """

    def __init__(self, grammar: Grammar, locale: Locale) -> None:
        self._grammar, self._locale = grammar, locale
        self._matcher = Matcher(grammar.program, grammar.net, grammar.main_rule.place, lambda _: False, wildcards=False)
        self._articles = [article for article in locale.articles.texts if article in grammar.words]

    def find(self, words: Sequence[str], harmless: Container[int]) -> Reordering | None:
        """Return the best sentence, if the grammar has every word but those at the ``harmless`` positions."""
        if any(i not in harmless and word not in self._grammar.words for i, word in enumerate(words)):
            return None
        ranked = [
            (sum(i not in harmless for i in path.unused), path.jumps, path) for path in self._sentences(words, harmless)
        ]
        ranked.sort(key=lambda each: (*each[:2], len(each[2].unused)))
        found: list[tuple[Match, _Path]] = []
        best = None
        for *rank, path in ranked:
            if found and rank != best:
                break
            if match := self._meaning(words, harmless, path):
                found.append((match, path))
                best = rank
        if not found:
            return None
        meanings = {repr((match.intent, sorted(match.slots.items()))) for match, _ in found}
        match, path = found[0]
        return Reordering(match, frozenset(range(len(words))) - path.unused, len(meanings))

    def _sentences(self, words: Sequence[str], harmless: Container[int]) -> Iterator[_Path]:
        """Search best first, where a jump costs as much as a word gains."""
        order, seen = count(), set()
        queue = [(0, next(order), _Path(self._matcher.start, (), frozenset(range(len(words))), -1, 0))]
        for _ in range(MAX_STEPS):
            if not queue:
                return
            path = heappop(queue)[2]
            if path.state.accept and any(isinstance(word, int) and word not in harmless for word in path.words):
                yield path
            for longer in self._extensions(words, harmless, path):
                said = tuple(word for word in longer.words if isinstance(word, int))
                if longer.jumps <= MAX_JUMPS and (longer.state, said) not in seen:
                    seen.add((longer.state, said))
                    heappush(queue, (longer.jumps - len(said), next(order), longer))

    def _extensions(self, words: Sequence[str], harmless: Container[int], path: _Path) -> Iterator[_Path]:
        for i in sorted(path.unused):
            if state := self._matcher.advance(path.state, [words[i]]):
                jumps = path.jumps + _is_jump(path.last, i, harmless)
                yield _Path(state, (*path.words, i), path.unused - {i}, i, jumps)
        if not path.words or isinstance(path.words[-1], int):
            for article in self._articles:
                if state := self._matcher.advance(path.state, [article]):
                    yield path._replace(state=state, words=(*path.words, article))

    def _meaning(self, words: Sequence[str], harmless: Container[int], path: _Path) -> Match | None:
        """Return what a path means, unless it breaks a value or moves a phrase that may not move."""
        match = self._grammar.match([words[word] if isinstance(word, int) else word for word in path.words])
        said = [word for word in path.words if isinstance(word, int)]
        if match is None:
            return None
        spans, valued = [], set()
        for name, value, start, end in match.spans:
            inside = [word for word in path.words[start:end] if isinstance(word, int)]
            if start == end:
                spans.append(SlotSpan(name, value, min(said), min(said)))
                continue
            if not inside or path.words[start:end] != tuple(range(inside[0], inside[-1] + 1)):
                return None
            if path.jumps and all(i in harmless for i in inside):  # "Right, open the window."
                return None
            spans.append(SlotSpan(name, value, inside[0], inside[-1] + 1))
            valued.update(inside)
        phrases = [[said[0]]]
        for last, i in pairwise(said):
            phrases += [[]] if _is_jump(last, i, harmless) else []
            phrases[-1].append(i)
        if len(phrases) > 1 and any(self._is_ambiguous(phrase, words, spans) for phrase in phrases):
            return None
        fixed = [phrase[0] for phrase in phrases if valued.isdisjoint(phrase)]
        content = [i for i in said if i in valued or words[i] not in self._articles] or said
        first_said = min(content)
        is_fronted = first_said != content[0]
        if fixed != sorted(fixed) or (is_fronted and min(said) in fixed):
            return None
        if is_fronted and first_said in valued and content[0] not in valued:  # "The heater is on."
            return None
        return replace(match, spans=tuple(spans))

    def _is_ambiguous(self, phrase: Sequence[int], words: Sequence[str], spans: Sequence[SlotSpan]) -> bool:
        """Whether a phrase that has moved starts inside a number, or is only a value that two slots could take."""
        if phrase[0] and self._locale.numbers.cover(words[phrase[0] - 1 : phrase[0] + 1]):
            return True
        own = [span for span in spans if span.end > span.start and span.start in phrase]
        valued = {i for span in own for i in range(span.start, span.end)}
        if any(i not in valued and words[i] not in self._articles for i in phrase) or len(own) != 1:
            return False
        ((name, _, start, end),) = own
        others = {span.name for span in spans if span.end > span.start} - {name}
        return any(each.name in others and each[2:] == (start, end) for each in self._grammar.find_values(words))


def _is_jump(last: int, position: int, harmless: Container[int]) -> bool:
    return position < last or any(i not in harmless for i in range(last + 1, position))
