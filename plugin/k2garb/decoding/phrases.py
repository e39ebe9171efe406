"""Cutting a turn into phrases at its pauses. Talk in another phrase than a command's is side talk."""

from collections.abc import Container, Sequence
from itertools import pairwise

from k2garb.decoding.hypothesis import GreedyWord, texts
from k2garb.grammar import Grammar
from k2garb.locales import Locale
from k2garb.result import Seconds

HESITATION: Seconds = 2.5
"""After a longer silence, a fragment no longer goes with its neighbour."""

FRAGMENT = 5
"""Any more words are a sentence of their own."""

_LETTER_TIME: Seconds = 0.06  # In brisk speech. A subword's frame marks only the start of its sound.


def find_phrases(greedy: Sequence[GreedyWord], pause: Seconds, locale: Locale, grammar: Grammar | None) -> list[range]:
    """Return the positions of each phrase's words. A silence longer than ``pause`` ends one, unless speech goes on."""
    cuts = [index for index in range(1, len(greedy)) if silence_before(index, greedy) > pause]
    words, bounds = texts(greedy), [0]
    for start, cut, stop in zip([0, *cuts], cuts, [*cuts[1:], len(greedy)], strict=False):
        before, after = words[start:cut], words[cut:stop]
        hesitates = silence_before(cut, greedy) <= HESITATION and (
            _breaks_off(before, locale)
            or _is_afterthought(after, locale)
            or (grammar is not None and _is_one_sentence(before, after, locale, grammar))
        )
        if not hesitates and not _takes_back(after, locale, grammar.words if grammar else ()):
            bounds.append(cut)
    return [range(start, stop) for start, stop in pairwise([*bounds, len(greedy)])]


def silence_before(index: int, greedy: Sequence[GreedyWord]) -> Seconds:
    earlier = greedy[index - 1]
    return greedy[index].start - max(earlier.end, earlier.start + _LETTER_TIME * len(earlier.text))


def _takes_back(phrase: list[str], locale: Locale, known: Container[str]) -> bool:
    """Whether the phrase opens with a retraction or a self-correction, or is little more than a negation."""
    start = locale.fillers.runs(phrase)[-1]
    rest = start
    while ends := locale.editing_terms.ends(phrase, rest):
        rest = locale.fillers.runs(phrase, ends[-1])[-1]
    if any(locale.retractions.ends(phrase, position) for position in range(start, rest + 1)):
        return True
    if rest > start:
        repair = next((word for word in phrase[rest:] if word not in locale.articles), "")
        is_about_it = repair in known or repair in locale.numbers or repair in locale.negations
        return is_about_it or len(phrase) - rest <= FRAGMENT
    return len(phrase) - start <= 2 and locale.negations.occur_in(phrase[start:])


def _breaks_off(phrase: list[str], locale: Locale) -> bool:
    """Whether the phrase breaks off, as in "don't" or "I don't want you to"."""
    while len(phrase) > 1 and phrase[-1] in locale.fillers:
        phrase = phrase[:-1]
    last = phrase[-1]
    is_edit = any(phrase[start:] in locale.editing_terms for start in range(max(0, len(phrase) - 3), len(phrase)))
    return is_edit or last in locale.links or last in locale.articles or last in locale.negations


def _is_afterthought(phrase: list[str], locale: Locale) -> bool:
    """Whether the phrase is such as "in ten minutes" or "tomorrow"."""
    phrase = phrase[locale.fillers.runs(phrase)[-1] :]
    return 0 < len(phrase) <= FRAGMENT and (phrase[0] in locale.links or bool(locale.restrictors.ends(phrase)))


def _is_one_sentence(before: list[str], after: list[str], locale: Locale, grammar: Grammar) -> bool:
    """Whether one side is a piece of a command, such as a digit or a value, and the other could go on from it."""

    def is_known(word: str) -> bool:
        return word in grammar.words or word in locale.numbers

    def is_piece(phrase: list[str]) -> bool:
        return all(map(is_known, phrase)) and grammar.segment(phrase) is None

    def is_fluent(word: str) -> bool:
        return is_known(word) or word not in locale.fillers

    before, after = list(filter(is_fluent, before)), list(filter(is_fluent, after))
    if not before or not after:
        return False
    return (is_piece(after) and is_known(before[-1])) or (is_piece(before) and is_known(after[0]))
