"""The verifier's features, measured on one hypothesis."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from rapidfuzz.distance import Levenshtein

from k2garb.decoding.commands import ParsedCommand
from k2garb.decoding.differences import Difference, cut_at_words, find_matches, positions
from k2garb.decoding.hypothesis import GreedyWord, Hypothesis, Mismatch, texts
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
from k2garb.graph.arcs import Role
from k2garb.language.language import Language
from k2garb.locales import Locale
from k2garb.locales.phonetics import phone_edits
from k2garb.locales.sounds import frequency, has_pronunciation, pronunciations
from k2garb.text.spoken import fold_accents

MAX_DIFFERENT_WORDS = 12
"""A longer difference is other speech, and is not scored."""

MAX_RATIO = 60.0
"""No model's error has been seen to cost so much."""

# Features are cut off here, so that the verifier is never asked about values far from those that it was fitted on.
_MAX_PEAK = 25.0
_MAX_EDITS = 12
_MAX_SURPRISAL = 2.0
_MAX_MARGIN = 15.0
_PEAK_UNIT = 5.0  # This brings the peak to the scale of the other features.
COMMON = 5.0  # The log10 of a common word's count in a billion.
_REACH = 8  # Words on each side.


class Evidence:
    """Measures features and gives their probabilities. Typed text is certain, so there they are 1 or 0."""

    def __init__(self, hypothesis: Hypothesis, language: Language, locale: Locale) -> None:
        self._hypothesis, self._language, self._locale = hypothesis, language, locale
        self._greedy = hypothesis.greedy
        self._differences: dict[tuple[Difference, bool, bool], DifferenceFeatures | None] = {}
        self._mismatches: dict[tuple[int, int, tuple[str, ...]], Mismatch] = {}

    def probability(self, features: Features | None) -> float:
        """Return the probability that a factor holds. None stands for a difference that cannot be an error."""
        if features is None or self._hypothesis.scorer is None:
            return float(features is not None)
        return load_verifier(self._hypothesis.scorer.family).probability(features)

    def word(self, position: int, in_slot: bool) -> WordFeatures:
        word = self._greedy[position]
        return WordFeatures(doubt([word]), self._noise(position, position + 1), in_slot, 1 / len(word.text))

    def sounds_the_same(self, difference: Difference) -> bool:
        """Whether the two sides are homophones, or differ only in their spaces and accents or as the lexicon allows."""
        expected, greedy = texts(difference.expected), texts(self._greedy[difference.first : difference.stop])
        if not expected or not greedy or max(len(expected), len(greedy)) > MAX_DIFFERENT_WORDS:
            return False
        if self._letters(expected) == self._letters(greedy):
            return True
        if len(expected) == 1 and " ".join(greedy) in self._language.lexicon.get(expected[0], ()):
            return True
        if self._hypothesis.scorer is None or not all(has_pronunciation(w, self._locale) for w in (*expected, *greedy)):
            return False
        return not set(pronunciations(expected, self._locale)).isdisjoint(pronunciations(greedy, self._locale))

    def pieces(self, differences: Iterable[Difference]) -> Iterator[Difference]:
        """Yield the parts of differences that are weighed one by one."""
        for difference in differences:
            first, *others = cut_at_words(difference, self._greedy)
            yield from [difference] if not others or self.sounds_the_same(difference) else [first, *others]

    def mismatch(self, first: int, stop: int, words: Sequence[str]) -> Mismatch:
        """Score ``words`` in place of the greedy words ``first:stop``. The turn must be spoken."""
        key = first, stop, tuple(words)
        if key not in self._mismatches:
            assert self._hypothesis.scorer is not None
            self._mismatches[key] = self._hypothesis.scorer.mismatch(*key)
        return self._mismatches[key]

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
        mismatch = self.mismatch(first, stop, expected)
        if mismatch.ratio >= MAX_RATIO:
            return None
        ratio, peak = max(mismatch.ratio, 0.0), min(max(mismatch.peak, 0.0), _MAX_PEAK)
        sounds = pronunciations(expected, locale), pronunciations(greedy, locale)
        edits, own, other = phone_edits(*sounds), self._letters(expected), self._letters(greedy)
        is_longer = 2 < len(own) < len(other)
        added = [word for word in greedy if word not in expected]
        other_count = in_slot and len(expected) != len(greedy) and locale.numbers.cover(expected)
        return DifferenceFeatures(
            ratio=math.log1p(ratio),
            peak=peak / _PEAK_UNIT,
            log_peak=math.log1p(peak),
            noise=self._noise(first, stop),
            other_errors=math.log1p(sum(position in self._misread for position in _around(first, stop))),
            sound_edits=math.log1p(min(edits.total, _MAX_EDITS)),
            sound_distance=min(1.0, edits.total / max(1, *(len(side[0]) for side in sounds))),
            added_sounds=math.log1p(min(edits.added, _MAX_EDITS)),
            more_syllables=edits.more_syllables > 0,
            letter_edits=math.log1p(min(Levenshtein.distance(own, other), _MAX_EDITS)) * bool(own and other),
            surprisal=min(_MAX_SURPRISAL, sum(1 - self._commonness([word]) for word in greedy)),
            familiarity=self._commonness(expected),
            is_insertion=not expected,
            in_slot=in_slot,
            is_harmless=is_harmless,
            has_prefix=is_longer and other.endswith(own),
            has_suffix=is_longer and other.startswith(own),
            is_other_number=locale.numbers.occur_in(added) or other_count,
        )

    @cached_property
    def _misread(self) -> set[int]:
        """The positions of the greedy words that the best path has other words for."""
        spoken = [word for word in self._hypothesis.words if word.role == Role.WORD]
        matches = find_matches(spoken, self._greedy)
        return {at for word in spoken for at in positions(word, matches, self._greedy)} - set(matches.values())

    def _letters(self, words: Sequence[str]) -> str:
        return fold_accents("".join(words), self._locale.code).replace("'", "")

    def _commonness(self, words: Sequence[str]) -> float:
        """Where the language has no list of words, any may be a common one."""
        counts = [count for word in words if (count := frequency(word, self._locale)) is not None]
        return min([*counts, COMMON]) / COMMON

    def _noise(self, first: int, stop: int) -> float:
        near = self._greedy[max(0, first - _REACH) : stop + _REACH]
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


def _around(first: int, stop: int) -> list[int]:
    return [*range(first - _REACH, first), *range(stop, stop + _REACH)]


def doubt(words: Sequence[GreedyWord]) -> float:
    """Return the root of the words' negative log-prob."""
    return min(3.0, math.sqrt(max(0.0, -sum([word.log_prob for word in words]))))
