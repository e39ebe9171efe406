"""Typed sentences against hassil's intents, with skip words and wildcards as hassil treats them."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from k2garb.grammar.net import Event, Mark
from k2garb.grammar.program import Program
from k2garb.grammar.recursion import restore_order
from k2garb.grammar.semantics.matcher import Matcher
from k2garb.grammar.semantics.meaning import Match, Reading
from k2garb.grammar.semantics.written_text import Miss, TypedReader
from k2garb.grammar.tree import Rule
from k2garb.text.numbers import Words
from k2garb.text.spoken import UNSPACED, lower_case, spoken_words, written_tokens

_MAX_COMPOUNDS = 16  # Cuts tried in one sentence.
_LONGEST_WORD = 100
_PUNCTUATION = ".,;:!?…¿¡。，？！"


class _Parse(NamedTuple):
    """One way to read a sentence. ``wildcards`` has the words ``start:end`` under each."""

    tokens: list[str]
    said: list[Words]
    words: list[str]
    marks: list[Mark]
    wildcards: list[tuple[int, int]]


class TypedIntents:
    """Tries a sentence with and without its skip words, and ranks the parses."""

    def __init__(
        self,
        matcher: Matcher,
        program: Program,
        vocabulary: Collection[str],
        skip_words: Iterable[Words],
        language: str,
    ) -> None:
        self._matcher, self._program, self._vocabulary, self._language = matcher, program, vocabulary, language
        self._reader = TypedReader(matcher, language, (), vocabulary)
        self._skip_words = set(skip_words)
        self._longest = max(map(len, self._skip_words), default=0)

    def match(self, text: str) -> tuple[list[str], Match] | None:
        """Return the spoken words and the meaning of the best parse."""
        tokens = written_tokens(text, self._language)
        if self._language in UNSPACED:
            tokens = spoken_words(text, self._language)
        skipped = self._skipped(tokens)
        if not skipped:
            parse = self._best_parse(tokens)
            return parse and self._meaning(parse)
        kept = [index for index in range(len(tokens)) if index not in skipped] or [len(tokens)]
        versions = (
            tokens,
            tokens[kept[0] :],
            tokens[: kept[-1] + 1],
            [t for i, t in enumerate(tokens) if i not in skipped],
        )
        ranked = []
        for order, version in enumerate(versions):
            if parse := self._best_parse(version):
                # A wildcard at either end of a sentence keeps its skip words: "announce I want pizza".
                ends = any(end == len(parse.words) for _, end in parse.wildcards)
                begins = any(start == 0 for start, _ in parse.wildcards)
                loses_words = (begins and order in (1, 3) and 0 in skipped) or (ends and version != versions[1])
                ranked.append((loses_words and order > 0, self._matcher.penalty(parse.words), order, parse))
        return self._meaning(min(ranked, key=lambda entry: entry[:3])[3]) if ranked else None

    def _skipped(self, tokens: Sequence[str]) -> set[int]:
        """Return the positions of the tokens in skip phrases, taking the longest phrase first."""
        if not self._skip_words:
            return set()
        said = [spoken_words(token, self._language) for token in tokens]
        skipped: set[int] = set()
        for start in range(len(tokens)):
            for end in range(min(start + self._longest, len(tokens)), start, -1):
                if start not in skipped and tuple(w for words in said[start:end] for w in words) in self._skip_words:
                    skipped.update(range(start, end))
        return skipped

    def _best_parse(self, tokens: list[str]) -> _Parse | None:
        whole = self._parse(tokens)
        parses = [*islice(self._compound_parses(tokens, self._vocabulary if whole else ()), _MAX_COMPOUNDS), whole]
        found = [parse for parse in parses if parse]
        return (
            min(found, key=lambda parse: self._matcher.penalty(parse.words)) if found[1:] else next(iter(found), None)
        )

    def _compound_parses(self, tokens: list[str], uncut: Container[str]) -> Iterator[_Parse | None]:
        """hassil needs no space after a list's value, as in "Wohnzimmertemperatur". Try each cut of a word."""
        for index, token in enumerate(tokens):
            word = lower_case(token.rstrip(_PUNCTUATION), self._language)
            if word in uncut or len(word) > _LONGEST_WORD:
                continue
            for cut in range(2, len(word) - 2):
                if word[cut:] in self._vocabulary:
                    parse = self._parse([*tokens[:index], token[:cut].rstrip("-"), token[cut:], *tokens[index + 1 :]])
                    yield parse if parse and (token[cut - 1] == "-" or self._ends_value(parse, index)) else None

    def _ends_value(self, parse: _Parse, index: int) -> bool:
        """Tell whether a list's value ends with a token, and may be joined to the next."""
        end = sum(map(len, parse.said[: index + 1]))
        closed = (ref for event, ref, at in parse.marks if event is Event.CLOSE_RULE and at == end)
        return any(ref.joined or self._program.rules[ref.key].role in ("name", "list") for ref in closed)

    def _parse(self, tokens: list[str]) -> _Parse | None:
        said = [tuple(spoken_words(token, self._language)) for token in tokens]
        words = [word for each in said for word in each]
        marks = self._matcher.marks(words)
        if marks is None:
            other = self._reader.read_tokens(tokens)
            if isinstance(other, Miss):
                return None
            said, words = other, [word for each in other for word in each]
            marks = self._matcher.marks(words) or []
        marks = restore_order(marks) if self._program.loops else marks
        return _Parse(tokens, said, words, marks, _wildcards(marks, self._program.rules) if self._program.wild else [])

    def _meaning(self, parse: _Parse) -> tuple[list[str], Match]:
        """A wildcard's slot holds its words as they were typed."""
        reading = Reading(self._program.rules, parse.words, None)
        position = 0
        for token, words in zip(parse.tokens, parse.said if parse.wildcards else (), strict=False):
            after = position + len(words)
            if words and any(start <= position and after <= end for start, end in parse.wildcards):
                reading.written[position:after] = [token.strip(_PUNCTUATION)] + [""] * (len(words) - 1)
            position = after
        return parse.words, reading.match(parse.marks)


def _wildcards(marks: Iterable[Mark], rules: Mapping[str, Rule]) -> list[tuple[int, int]]:
    edges = (Event.OPEN_RULE, Event.CLOSE_RULE)
    positions = [at for event, ref, at in marks if event in edges and rules[ref.key].role == "wildcard"]
    return list(zip(positions[::2], positions[1::2], strict=True))
