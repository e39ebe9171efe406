"""The meaning of any words: sentences of the grammar where there are some, and otherwise what the parser finds."""

from collections.abc import Collection, Sequence
from functools import cached_property

from k2garb.grammar import Grammar, SlotSpan
from k2garb.lm.class_ngram import ClassNgram
from k2garb.locales import Locale, find_locale
from k2garb.nlu.parser import Command, Domain, Parse, Parser, match_of
from k2garb.nlu.skipping import restricting_positions, unexplained_count
from k2garb.nlu.subsequence import SentenceFinder
from k2garb.result import GARB
from k2garb.text.marks import filled_pauses

Heard = Sequence[str | None]
"""Beside each ``GARB``, the text under it."""


class Interpreter:
    """Finds commands in any words.

    :param ngram: its classes are lists for the parser. With no grammar or parser, they fill slots of their own names.
    :param intent: the intent of every command, where there is no grammar or parser.
    :param replaced: the lists that were given at run time.
    """

    def __init__(
        self,
        grammar: Grammar | None,
        ngram: ClassNgram | None,
        intent: str | None = None,
        parser: Parser | None = None,
        locale: Locale | None = None,
        replaced: Collection[str] = (),
    ) -> None:
        self._grammar, self._ngram, self._intent, self._parser = grammar, ngram, intent, parser
        classes = [each for each in ngram.classes.values() if each.values is not None] if ngram else []
        self._domain = Domain(grammar, classes, locale or find_locale("en"), replaced=replaced)
        self._pauses = {GARB, *filled_pauses(self._domain.locale.code)}

    def parse(self, words: Sequence[str], heard: Heard | None = None) -> Parse:
        """Take whole sentences, or else the better of the parser's reading and the sentences left by skipping words."""
        return self._in_grammar(words, heard) or self._outside_grammar(words, heard)

    def _in_grammar(self, words: Sequence[str], heard: Heard | None) -> Parse | None:
        whole = self._grammar.segment(words, heard) if self._grammar else None
        return None if whole is None else Parse(whole, True)

    def _outside_grammar(self, words: Sequence[str], heard: Heard | None) -> Parse:
        if self._grammar is None:
            return self._parser.parse(words, self._domain) if self._parser else self._from_classes(words)
        found = self._by_skipping(words, heard)
        if self._parser is None or (found.commands and all(words[i] in self._pauses for i in _skipped(words, found))):
            return found
        learnt = self._parser.parse(words, self._domain)
        faults, learnt_faults = self._faults(words, found), self._faults(words, learnt)
        says_more = _slot_count(learnt) > _slot_count(found) and learnt_faults <= faults
        return learnt if learnt.commands and (not found.commands or says_more or faults > learnt_faults == 0) else found

    def _faults(self, words: Sequence[str], parse: Parse) -> int:
        missing = sum(len(certainty.missing) + bool(certainty.objection) for certainty in parse.certainties)
        return unexplained_count(words, parse, self._domain.locale) + missing

    def _by_skipping(self, words: Sequence[str], heard: Heard | None) -> Parse:
        commands: list[Command] = []
        skipped = set(range(len(words)))
        for kept in self._finder.find(words):
            command = self._command(words, heard, kept)
            if command and not (commands and self._is_further_value(words, commands[-1], command)):
                commands.append(command)
                skipped.difference_update(kept)
        return Parse(commands, bool(commands) and all(words[i] == GARB for i in skipped), skipped)

    @cached_property
    def _finder(self) -> SentenceFinder:
        assert self._grammar
        return SentenceFinder(self._grammar.to_fsa())

    def _command(self, words: Sequence[str], heard: Heard | None, kept: list[int]) -> Command | None:
        """Interpret the words at ``kept``, unless that pieces a value together from either side of a skipped word."""
        assert self._grammar
        match = self._grammar.match([words[i] for i in kept], heard and [heard[i] for i in kept])
        if match is None:
            return None
        spans = []
        for name, value, start, end in match.spans:
            first = kept[start] if end > start else kept[start - 1] + 1 if start else kept[0]
            last = kept[end - 1] + 1 if end > start else first
            if any(words[i] not in self._pauses for i in set(range(first, last)).difference(kept)):
                return None
            spans.append(SlotSpan(name, value, first, last))
        return kept[0], kept[-1] + 1, match_of(match.intent, spans, match.response)

    def _is_further_value(self, words: Sequence[str], first: Command, second: Command) -> bool:
        """Whether a bare value goes on from a command, as in "turn off the lamp and the heater"."""
        start, end, match = second
        valued = {i for span in match.spans for i in range(span.start, span.end)}
        bare = all(i in valued or words[i] in self._domain.locale.articles for i in range(start, end))
        joined = any(word != GARB for word in words[first[1] : start])
        return bare and joined and match.intent != first[2].intent and not first[2].slots.keys().isdisjoint(match.slots)

    def _from_classes(self, words: Sequence[str]) -> Parse:
        """Take all the words as one command, whose slots are the members of classes."""
        members = self._ngram.members(words) if self._ngram and self._domain.classes else []
        spans = [SlotSpan(each.slot, each.value(words[a:b]), a, b) for each, a, b in members if each.values is not None]
        spoken = [i for i, word in enumerate(words) if word != GARB]
        if not spoken or not (spans or (self._intent and not self._domain.classes)):
            return Parse([], False)
        # Nothing here can say what "not" or "except" does to a value.
        valued = {i for span in spans for i in range(span.start, span.end)}
        skipped = restricting_positions(words, self._domain.locale) - valued if spans else set()
        return Parse([(spoken[0], spoken[-1] + 1, match_of(self._intent, spans))], False, skipped)


def best_parse(interpreters: Sequence[Interpreter], words: Sequence[str], heard: Heard) -> Parse:
    """Return the first parse that is in its grammar, or else the surest of those that leave least unexplained."""
    for interpreter in interpreters:
        if parse := interpreter._in_grammar(words, heard):
            return parse
    parses = [(each._outside_grammar(words, heard), each) for each in interpreters]

    def rank(parse: Parse, interpreter: Interpreter) -> tuple[bool, int, float]:
        least = min((certainty.probability for certainty in parse.certainties), default=1.0)
        return not parse.in_grammar, interpreter._faults(words, parse), -least

    return parses[0][0] if len(parses) == 1 else min(parses, key=lambda pair: rank(*pair))[0]


def _skipped(words: Sequence[str], parse: Parse) -> list[int]:
    return [i for i in range(len(words)) if i in parse.skipped]


def _slot_count(parse: Parse) -> int:
    return sum(len(match.spans) for *_, match in parse.commands)
