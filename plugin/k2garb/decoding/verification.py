"""Setting each command beside the greedy reading of its phrase, and weighing all that differs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from k2garb.decoding.commands import ParsedCommand
from k2garb.decoding.differences import Difference, find_differences, find_matches, positions
from k2garb.decoding.extra_words import harmless_reading
from k2garb.decoding.hypothesis import PathWord, texts
from k2garb.decoding.nbest import meaning_posterior
from k2garb.decoding.open_values import open_value_probability
from k2garb.decoding.turn import TurnContext
from k2garb.decoding.verifier import Features, WordFeatures
from k2garb.graph.arcs import Role
from k2garb.locales import Phrases


class Factor(NamedTuple):
    """One thing that must hold for a command to be right.

    :param words: the command's words that it is about.
    :param other: the greedy words that were said instead, if it does not hold.
    """

    features: Features | None
    probability: float
    words: Sequence[PathWord] = ()
    other: range = range(0)


@dataclass(slots=True)
class Verification:
    """A command with its factors.

    :param span: the greedy words from its first to its last.
    :param objection: why it is refused whatever the factors say.
    :param meaning_probability: the part of its probability that a sentence of the grammar is spared.
    """

    command: ParsedCommand
    span: range
    factors: list[Factor] = field(default_factory=list)
    objection: str | None = None
    meaning_probability: float = 1.0

    @property
    def probability(self) -> float:
        joint = math.prod([factor.probability for factor in self.factors])
        if self.command.match is None:  # Dictation is not acted on, so it is judged by its average word.
            return float(joint ** (1 / len(self.command.words)))
        return 0.0 if self.objection else joint * self.command.certainty.probability

    @property
    def candidate_probability(self) -> float:
        """Of a rejected command. Extra words always reject one, but a learnt parser knows how often they matter."""
        certainty = self.command.certainty
        if self.objection not in (None, certainty.objection) or not certainty.skipping:
            return self.probability
        own = math.prod([factor.probability for factor in self.factors if factor.words or not factor.other])
        return max(self.probability, own * certainty.probability * certainty.skipping)

    def slot_probabilities(self) -> dict[str, float]:
        words: dict[str, set[PathWord]] = {}
        for name, slot in zip(self.command.slot_names, self.command.slots, strict=True):
            words.setdefault(name, set()).update(slot)
        return {
            name: self.command.certainty.slots.get(name, 1.0)
            * math.prod([factor.probability for factor in self.factors if not own.isdisjoint(factor.words)])
            for name, own in words.items()
        }


def greedy_span(command: ParsedCommand, turn: TurnContext) -> range:
    """Return the positions of the greedy words from a command's first to its last."""
    matches = find_matches(command.words, turn.greedy)
    first, last = (positions(word, matches, turn.greedy) for word in (command.words[0], command.words[-1]))
    start = min([first.start, *command.retracted])
    return range(start, max([last.stop, start, *(position + 1 for position in command.retracted)]))


def verify(commands: Sequence[ParsedCommand], turn: TurnContext) -> list[Verification]:
    """Verify commands, in order of time. Extra words between two commands of one phrase count against the later."""
    spans = [greedy_span(command, turn) for command in commands]
    regions = [_phrase_around(span, turn) for span in spans]
    is_all_used = sum(map(len, {turn.phrase_of[i] for region in regions for i in region})) == len(turn.greedy)
    verifications = []
    for index, (command, span, region) in enumerate(zip(commands, spans, regions, strict=True)):
        earlier = spans[index - 1].stop if index else 0
        later = spans[index + 1].start if index + 1 < len(spans) else len(turn.greedy)
        if command.match is None or turn.settings.extra_words_for(command.intent) == "any":
            region = span
        elif not turn.allows_side_talk(command.intent):
            region = range(0, len(turn.greedy))
        start = min(max(region.start, earlier), span.start)
        stop = region.stop if later >= region.stop else span.stop
        check = _Check(command, span, range(start, stop), turn, follows=index > 0 and earlier > region.start)
        verifications.append(check.run(has_side_talk=not is_all_used))
    return verifications


def _phrase_around(span: range, turn: TurnContext) -> range:
    if not span:
        return span
    return range(turn.phrase_of[span.start].start, turn.phrase_of[span.stop - 1].stop)


class _Check:
    """The verification of one command, which has to account for a region of the greedy words.

    :param follows: whether another command comes before it in its phrase.
    """

    def __init__(self, command: ParsedCommand, span: range, region: range, turn: TurnContext, follows: bool) -> None:
        self._command, self._span, self._region, self._turn, self._follows = command, span, region, turn, follows
        self._evidence, self._slot_words = turn.evidence, command.slot_words
        self._harmless = turn.harmless_for(command.intent)
        self._matches = find_matches(command.words, turn.greedy)
        self._ignores_extra = command.match is None or turn.settings.extra_words_for(command.intent) == "any"

    def run(self, has_side_talk: bool) -> Verification:
        command, evidence = self._command, self._evidence
        factors = [
            self._factor(evidence.word(position, word in self._slot_words), [word])
            for word, position in self._matches.items()
            if word.role == Role.WORD
        ]
        if len(self._matches) < max(len(command.words), len(self._region)):
            factors += self._differences()
        for name, words in [(None, []), *zip(command.slot_names, command.slots, strict=True)]:
            if not any(word.role == Role.WILDCARD for word in words) and (
                rival := evidence.rival(command, name, self._span)
            ):
                factors.append(self._factor(rival, words))
        factors += (learnt := list(self._learnt_factors()))
        if command.match is not None:
            agreed = (word for factor in factors if isinstance(factor.features, WordFeatures) for word in factor.words)
            supported = sum(len(word.text) for word in {*agreed, *self._matches})
            factors.append(self._factor(evidence.command(command, self._span, supported, has_side_talk)))
        meaning = command.certainty.probability * math.prod([factor.probability for factor in learnt])
        return Verification(command, self._span, factors, meaning_probability=meaning)

    def _factor(self, features: Features | None, words: Sequence[PathWord] = (), other: range = range(0)) -> Factor:
        return Factor(features, self._evidence.probability(features), words, other)

    def _learnt_factors(self) -> Iterator[Factor]:
        """Yield the doubts that only a learnt parser's command has: no grammar vouches for its words."""
        command, turn = self._command, self._turn
        for name, words in zip(command.slot_names, command.slots, strict=True):
            if name in command.certainty.free_text and not turn.is_typed:
                yield Factor(None, open_value_probability(words, self._matches, turn), words)
        if (posterior := meaning_posterior(command, turn)) < 1:
            yield Factor(None, posterior)

    def _differences(self) -> Iterator[Factor]:
        carrier = set(self._carrier())
        is_replaced = self._has_other_carrier(len(carrier))
        own = [word for word in self._command.words if not (is_replaced and word in carrier)]
        words = sorted([*own, *self._extra_words(own)], key=lambda word: word.start)
        matches, is_own = find_matches(words, self._turn.greedy), set(own).__contains__
        for difference in self._evidence.pieces(find_differences(words, matches, self._region)):
            expected, other = list(filter(is_own, difference.expected)), range(difference.first, difference.stop)
            in_slot = not self._slot_words.isdisjoint(expected)
            if not expected and self._has_meaning(other):  # "Or" is not a misheard "er".
                difference = difference._replace(expected=())
            if not difference.expected and any(map(self._may_extend_a_value, other)):
                yield self._factor(None, expected, other)
            elif self._evidence.sounds_the_same(difference):
                yield from (self._factor(self._evidence.word(position, in_slot), expected) for position in other)
            elif in_slot or not self._differs_in_articles(difference):
                is_harmless = bool(difference.expected) and carrier.issuperset(expected)
                yield self._factor(self._evidence.difference(difference, in_slot, is_harmless), expected, other)

    def _has_meaning(self, other: range) -> bool:
        locale, said = self._turn.locale, self._turn.greedy_texts[other.start : other.stop]
        kinds = locale.links, locale.negations, locale.restrictors, locale.question_words
        return any(words.occur_in(said) for words in kinds)

    def _carrier(self) -> list[PathWord]:
        """Return the command's first words, if they only carry the request, as "can I get a" does."""
        words = self._command.words
        for length in reversed(self._harmless.before.runs(texts(words))):
            if length < len(words) and self._slot_words.isdisjoint(words[:length]):
                return words[:length]
        return []

    def _has_other_carrier(self, length: int) -> bool:
        """Whether the speaker said another harmless carrier in place of the command's first ``length`` words."""
        stop = positions(self._command.words[length], self._matches, self._turn.greedy).start
        said = self._turn.greedy_texts[self._region.start : stop]
        return bool(length and said) and self._harmless.before.cover(said)

    def _differs_in_articles(self, difference: Difference) -> bool:
        """Whether nothing differs but an article of the command's: it was left out, or another was said."""
        said = self._turn.greedy_texts[difference.first : difference.stop]
        expected = texts(difference.expected)
        return bool(expected) and self._turn.locale.articles.cover(expected) and self._harmless.inside.cover(said)

    def _extra_words(self, own: Sequence[PathWord]) -> Iterator[PathWord]:
        """Yield a harmless reading of each run of greedy words that none of the command's stands for."""
        greedy, harmless = self._turn.greedy, self._harmless
        owned = {position for word in own for position in positions(word, self._matches, greedy)}
        yield from (PathWord(*greedy[position][:3]) for position in sorted(self._command.retracted - owned))
        first, last = min(owned, default=self._span.start), max(owned, default=self._span.start)
        taken = owned | self._command.retracted
        for is_taken, group in groupby(self._region, taken.__contains__):
            if is_taken:
                continue
            run = list(group)
            excused = set(run) if self._ignores_extra else self._repetitions(run) if harmless.inside else set()
            if run[0] < first and harmless.inside and self._is_article_of_a_value(run[-1], own[0]):
                excused.add(run[-1])
            yield from (PathWord(*greedy[position][:3]) for position in excused)
            before = harmless.between if self._follows else harmless.before
            allowed: Phrases = before if run[0] < first else harmless.after if run[0] > last else harmless.inside
            run = [position for position in run if position not in excused and not self._may_extend_a_value(position)]
            yield from harmless_reading(run, allowed, self._turn)

    def _repetitions(self, run: list[int]) -> set[int]:
        """Return the words that only repeat those of the command beside them, as in "turn, turn on".

        A number that is said twice is two, and so is a value with no other word, unless a sentence starts so.
        """
        said, start, stop = self._turn.greedy_texts, run[0], run[-1] + 1
        words = {at: word for word, at in self._matches.items() if word.text not in self._turn.locale.numbers}
        repeated: set[int] = set()
        for length in range(1, min(len(run), len(words)) + 1):
            for copy, own in ((stop - length, stop), (start, start - length)):
                original = [words.get(position) for position in range(own, own + length)]
                is_same = None not in original and said[copy : copy + length] == said[own : own + length]
                is_start = own == self._span.start and not self._slot_words.issuperset(self._command.words)
                if is_same and (is_start or not self._slot_words.issuperset(original)):
                    repeated.update(range(copy, copy + length))
        return repeated

    def _is_article_of_a_value(self, position: int, following: PathWord) -> bool:
        is_article = self._turn.greedy_texts[position] in self._turn.locale.articles
        return is_article and following in self._slot_words and not self._may_extend_a_value(position)

    def _may_extend_a_value(self, position: int) -> bool:
        """Whether a word that is otherwise harmless could be one more item of the slot beside it: "oh" after digits."""
        grammar, locale, text = self._turn.language.grammar, self._turn.locale, self._turn.greedy_texts[position]
        for name, slot in zip(self._command.slot_names, self._command.slots, strict=True):
            beside = [word for word in slot if abs(self._matches.get(word, -2) - position) == 1]
            numbers = [word for word in beside if word.text in locale.numbers]
            if (numbers and text in locale.numbers) or (len(numbers) == 2 and text in locale.articles):
                return True
            if beside and grammar and any(span.name == name for span in grammar.find_values([text])):
                return True
        return False
