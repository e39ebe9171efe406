"""Self-corrections: in "for ten, I mean twenty minutes", an editing term parts the reparandum from its repair."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from k2garb.grammar import Match
from k2garb.locales import Locale

Matcher = Callable[[list[int]], Match | None]
"""From the positions of some words, in the order of a sentence, to its meaning. Spans index that list."""


def editing_terms(words: Sequence[str], locale: Locale) -> Iterator[range]:
    """Yield each run of editing terms, with the fillers that follow them."""
    position = 0
    while position < len(words):
        start = position
        while ends := locale.editing_terms.ends(words, position):
            position = locale.fillers.runs(words, ends[-1])[-1]
        if position > start:
            yield range(start, position)
        else:
            position += 1


class Correction(NamedTuple):
    """The positions of the sentence that the speaker may have ended with, and its meaning."""

    kept: list[int]
    meaning: Match


def corrections(words: Sequence[str], term: range, match: Matcher, locale: Locale) -> list[Correction | None]:
    """Return each way to carry out the self-correction. None stands for a further reading that is no sentence.

    The repair either starts the sentence again, or takes the place of a value. A value that ends at the editing
    term has the first claim.
    """
    left, right = list(range(term.start)), list(range(term.stop, len(words)))
    first = match(left)
    second = match(right)
    starts_with_own_word = second is not None and all(span.start > 0 for span in second.spans)
    is_restated = (
        first and second and first.intent == second.intent and not _is_bare_value(words, right, second, locale)
    )
    if first and not (starts_with_own_word or is_restated) and _may_negate(words, term, locale):
        return [None]
    found = [*_restarts(words, left, right, match), *_replacements(left, right, len(left), match)]
    found = found or [each for stop in left[1:] for each in _replacements(left, right, stop, match)]
    for kept, meaning in found:
        if first and first.intent != meaning.intent and _is_bare_value(words, kept, meaning, locale):
            return [None]  # It is a command by itself, but was more likely meant as a value of the first.
        if _splices_a_number(words, kept, meaning, term, locale):
            return [None]
        if first and first.intent == meaning.intent and first.slots.keys() - meaning.slots.keys():
            return [None]  # A value that a new start does not repeat may or may not stand.
    return list(found)


def _is_bare_value(words: Sequence[str], kept: list[int], meaning: Match, locale: Locale) -> bool:
    in_slots = {position for span in meaning.spans for position in kept[span.start : span.end]}
    return all(position in in_slots or words[position] in locale.articles for position in kept)


def _splices_a_number(words: Sequence[str], kept: list[int], meaning: Match, term: range, locale: Locale) -> bool:
    """Whether a number would have words from both sides, where the speaker may have begun it again."""
    numbers = [[at for at in kept[span.start : span.end] if words[at] in locale.numbers] for span in meaning.spans]
    return any(own and min(own) < term.start < max(own) for own in numbers)


def _may_negate(words: Sequence[str], term: range, locale: Locale) -> bool:
    """After a whole command, as in "with milk, no sugar", a "no" may negate the next word, but not a number."""
    following = words[term.stop]
    starts_again = following in words[: term.start] or following in locale.articles or following in locale.numbers
    return words[term.stop - 1] in locale.negations and not starts_again


def _restarts(words: Sequence[str], left: list[int], right: list[int], match: Matcher) -> Iterator[Correction]:
    """The repair is a whole sentence, or goes back to a word that it repeats."""
    for start in left:
        if start == 0 or words[start] == words[right[0]]:
            kept = left[:start] + right
            if meaning := match(kept):
                yield Correction(kept, meaning)


def _replacements(left: list[int], right: list[int], stop: int, match: Matcher) -> Iterator[Correction]:
    """The repair's first words stand for those that end at ``stop``, if the sentence holds with either."""
    for length in range(1, len(right) + 1):
        repair, rest = right[:length], right[length:]
        original = match(left + rest)
        for start in range(stop) if original else ():
            kept = left[:start] + repair + left[stop:] + rest
            meaning = match(kept)
            if (
                original
                and meaning
                and _is_parallel(original, range(start, stop), meaning, range(start, start + length))
            ):
                yield Correction(kept, meaning)


def _is_parallel(original: Match, reparandum: range, meaning: Match, repair: range) -> bool:
    """Whether both fill the same slots, or neither fills any: "large" is not corrected by "with milk"."""
    return _slots_within(original, reparandum) == _slots_within(meaning, repair)


def _slots_within(match: Match, words: range) -> set[str]:
    return {span.name for span in match.spans if span.start < words.stop and words.start < span.end}
