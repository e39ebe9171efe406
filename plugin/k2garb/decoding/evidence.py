"""The verifier's features, measured on one hypothesis."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

from k2garb.decoding.commands import ParsedCommand
from k2garb.decoding.differences import Difference
from k2garb.decoding.hypothesis import GreedyWord, Hypothesis, texts
from k2garb.decoding.unsafe import is_unsafe
from k2garb.decoding.verifier import (
    CommandFeatures,
    DifferenceFeatures,
    Features,
    RivalFeatures,
    WordFeatures,
    load_verifier,
)
from k2garb.grammar import Match
from k2garb.language.language import Language
from k2garb.locales import Locale
from k2garb.locales.phonetics import phone_distance
from k2garb.locales.sounds import frequency, has_pronunciation, pronunciations
from k2garb.text.spoken import fold_accents

MAX_DIFFERENT_WORDS = 12
"""A longer difference is other speech, and is not scored."""

# Features are cut off here, so that the verifier is never asked about values far from those that it was fitted on.
_MAX_RATIO = 60.0
_MAX_EDITS = 12
_MAX_SURPRISAL = 2.0
_MAX_MARGIN = 15.0
_CLEAR = 0.25  # The doubt of words with a posterior of 0.94.
_COMMON = 5.0  # The log10 of a common word's count in a billion.
_NOISE_REACH = 8  # Words on each side.


class Evidence:
    """Measures features and gives their probabilities. Typed text is certain, so there they are 1 or 0."""

    def __init__(self, hypothesis: Hypothesis, language: Language, locale: Locale) -> None:
        self._hypothesis, self._language, self._locale = hypothesis, language, locale
        self._greedy = hypothesis.greedy
        self._differences: dict[tuple[Difference, bool, bool], DifferenceFeatures | None] = {}

    def probability(self, features: Features | None) -> float:
        """Return the probability that a factor holds. None stands for a difference that cannot be an error."""
        if features is None or self._hypothesis.scorer is None:
            return float(features is not None)
        return load_verifier(self._hypothesis.subword).probability(features)

    def word(self, position: int, in_slot: bool) -> WordFeatures:
        word = self._greedy[position]
        return WordFeatures(_doubt([word]), self._noise(position, position + 1), in_slot, 1 / len(word.text))

    def sounds_the_same(self, difference: Difference) -> bool:
        """Whether the two sides are homophones, or differ only in their spaces and accents or as the lexicon allows."""
        expected, greedy = texts(difference.expected), texts(self._greedy[difference.first : difference.stop])
        if not expected or not greedy or max(len(expected), len(greedy)) > MAX_DIFFERENT_WORDS:
            return False
        if _letters(expected) == _letters(greedy):
            return True
        if len(expected) == 1 and " ".join(greedy) in self._language.lexicon.get(expected[0], ()):
            return True
        if self._hypothesis.scorer is None or not all(has_pronunciation(w, self._locale) for w in (*expected, *greedy)):
            return False
        return not set(pronunciations(expected, self._locale)).isdisjoint(pronunciations(greedy, self._locale))

    def difference(self, difference: Difference, in_slot: bool, is_harmless: bool = False) -> DifferenceFeatures | None:
        key = difference, in_slot, is_harmless
        if key not in self._differences:
            self._differences[key] = self._difference(*key)
        return self._differences[key]

    def rival(self, command: ParsedCommand, slot: str | None, span: range) -> RivalFeatures | None:
        """Return the features of a slot's value or, with no slot, of the intent; None if it has no rival."""
        own = command.match
        if own is None or not command.on_best_path:
            return None

        def agrees(match: Match) -> bool:
            if slot is None:
                return match.intent == own.intent and match.slots.keys() <= own.slots.keys()
            return match.intent != own.intent or match.slots.get(slot) == own.slots[slot]

        margins = self._margins(agrees)
        if not margins:
            return None
        total = 1 + sum(math.exp(-rival.margin) for rival in self._hypothesis.rivals)
        posterior = sum(math.exp(-margin) for margin in margins) / total
        closeness = 1 - min(margins) / _MAX_MARGIN
        return RivalFeatures(posterior, closeness, self._noise(span.start, span.stop), slot is not None)

    def command(self, command: ParsedCommand, span: range, supported: int, has_side_talk: bool) -> CommandFeatures:
        """:param supported: how many of the command's letters are in words that the greedy reading has too."""
        letters = sum(len(word.text) for word in command.words)
        shortness, noise = 2 / (letters + 1), self._noise(span.start, span.stop)
        return CommandFeatures(shortness, noise, supported / letters, shortness * has_side_talk, shortness * noise)

    def _difference(self, difference: Difference, in_slot: bool, is_harmless: bool) -> DifferenceFeatures | None:
        scorer, locale, (_, first, stop) = self._hypothesis.scorer, self._locale, difference
        expected, greedy = texts(difference.expected), texts(self._greedy[first:stop])
        if scorer is None or max(len(expected), len(greedy)) > MAX_DIFFERENT_WORDS:
            return None
        if is_unsafe(difference, self._greedy, locale, in_slot, is_harmless):
            return None
        ratio = math.log1p(min(max(scorer.log_ratio(first, stop, expected), 0.0), _MAX_RATIO))
        is_real = bool(greedy) and all(has_pronunciation(word, locale) for word in greedy)
        sounds = pronunciations(expected, locale), pronunciations(greedy, locale)
        edits = phone_distance(*sounds)
        shorter, longer = sorted([_letters(expected), _letters(greedy)], key=len)
        added = [word for word in greedy if word not in expected]
        other_count = in_slot and len(expected) != len(greedy) and locale.numbers.cover(expected)
        return DifferenceFeatures(
            ratio=ratio,
            doubt=_doubt(self._greedy[first:stop]),
            noise=self._noise(first, stop),
            sound_edits=math.log1p(min(edits, _MAX_EDITS)),
            sound_distance=min(1.0, edits / max(1, *(len(side[0]) for side in sounds))),
            plausibility=self._commonness(greedy),
            surprisal=min(_MAX_SURPRISAL, sum(1 - self._commonness([word]) for word in greedy)),
            more_words=max(-2, min(2, len(greedy) - len(expected))) * bool(greedy and expected),
            familiarity=self._commonness(expected),
            length=math.log1p(min(len(longer), 2 * _MAX_EDITS)),
            is_insertion=not expected,
            in_slot=in_slot,
            is_harmless=is_harmless,
            is_affix=len(shorter) > 2 and longer.endswith(shorter),
            is_marked=locale.negations.occur_in(added) or locale.restrictors.occur_in(added),
            is_other_number=locale.numbers.occur_in(added) or other_count,
            is_real=is_real,
            is_clear=is_real and _doubt(self._greedy[first:stop]) < _CLEAR,
        )

    def _commonness(self, words: Sequence[str]) -> float:
        """Where the language has no list of words, any may be a common one."""
        counts = [count for word in words if (count := frequency(word, self._locale)) is not None]
        return min([*counts, _COMMON]) / _COMMON

    def _noise(self, first: int, stop: int) -> float:
        near = self._greedy[max(0, first - _NOISE_REACH) : stop + _NOISE_REACH]
        letters = sum([len(word.text) + 1 for word in near])
        return min(1.0, math.sqrt(max(0.0, -sum([word.log_prob for word in near])) / max(1, letters)))

    def _margins(self, agrees: Callable[[Match], bool]) -> list[float]:
        return [margin for margin, matches in self._rival_meanings if not any(map(agrees, matches))]

    @cached_property
    def _rival_meanings(self) -> list[tuple[float, list[Match]]]:
        """The commands of each close rival that is made of the grammar's sentences."""
        grammar, found = self._language.grammar, []
        for words, margin in self._hypothesis.rivals:
            if grammar and margin < _MAX_MARGIN and (commands := grammar.segment(words, words)):
                found.append((margin, [match for *_, match in commands]))
        return found


def _doubt(words: Sequence[GreedyWord]) -> float:
    return min(3.0, math.sqrt(max(0.0, -sum([word.log_prob for word in words]))))


def _letters(words: Sequence[str]) -> str:
    return fold_accents("".join(words)).replace("'", "")
