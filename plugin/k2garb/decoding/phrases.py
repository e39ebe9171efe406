"""Cutting a turn into phrases at its pauses. Talk in another phrase than a command's is side talk."""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from k2garb.decoding.hypothesis import GreedyWord, texts
from k2garb.grammar import Grammar
from k2garb.locales import Locale, Phrases
from k2garb.result import Seconds

HESITATION: Seconds = 2.5
"""After a longer silence, a fragment no longer goes with its neighbour."""

FRAGMENT = 6
"""Any more words are a sentence of their own."""

REMNANT = 2
"""So few words never are."""

LONG_TALK = 8
"""So many words are plainly a sentence."""

CLAUSE = 12
"""A condition, such as "once my pay has come in", has no more words."""

_MAX_LOOK_BACK = 40  # Words.
_SHORTER = 2  # The factor by which each sign of a new sentence shortens the pause before it.
_LETTER_TIME: Seconds = 0.06  # In brisk speech. A subword's frame marks only the start of its sound.


def find_phrases(greedy: Sequence[GreedyWord], pause: Seconds, locale: Locale, grammar: Grammar | None) -> list[range]:
    """Return the positions of each phrase's words. A silence longer than ``pause`` ends one, unless speech goes on."""
    words, known = texts(greedy), grammar.words if grammar else ()
    pauses = list(_pauses(greedy, pause, locale, known))
    # Fillers between two pauses are no phrase, so they cannot part a command from what takes it back.
    cuts = [cut for cut, stop in pairwise([*pauses, len(words)]) if not locale.fillers.cover(words[cut:stop])]
    bounds = [0]
    for cut, stop in pairwise([*cuts, len(words)]):
        start = max(bounds[-1], cut - _MAX_LOOK_BACK)
        before, after = _without_fillers(words[start:cut], locale), _without_fillers(words[cut:stop], locale)
        hesitates = silence_before(cut, greedy) <= HESITATION and (
            _breaks_off(before, locale)
            or any(_is_adjunct(side, locale) for side in (before, after, words[cut:stop]))
            or locale.numbers.cover(words[cut - 1 : cut + 1])
            or (grammar is not None and _is_one_sentence(before, after, locale, grammar))
        )
        if not hesitates and not takes_back(words[cut:stop], locale, known):
            bounds.append(cut)
    return [range(start, stop) for start, stop in pairwise([*bounds, len(words)])]


def _pauses(greedy: Sequence[GreedyWord], pause: Seconds, locale: Locale, known: Container[str]) -> Iterator[int]:
    """Yield the position after each pause. Where the words show that a new sentence starts, a shorter one will do."""
    words, start = texts(greedy), 0
    for index in range(1, len(words)):
        silence = silence_before(index, greedy)
        if silence <= pause / _SHORTER**2:
            continue
        follows_talk = words[index] in known and _is_long_talk(words[start:index], locale, known)
        is_request = any(end > index + 1 for end in locale.openers.ends(words, index))
        is_question = len(words) - index >= FRAGMENT and bool(locale.questions.ends(words, index))
        signs = follows_talk + (follows_talk and is_request) + is_question
        if silence > pause / _SHORTER**signs:
            yield (start := index)


def _is_long_talk(words: list[str], locale: Locale, known: Container[str]) -> bool:
    """Whether the words are a sentence that has little to do with the language, and quotes nobody."""
    is_foreign = len(words) >= LONG_TALK and words[-1] not in known and 2 * sum(w in known for w in words) < len(words)
    return is_foreign and not locale.reporting.occur_in(words[-LONG_TALK:])


def silence_before(index: int, greedy: Sequence[GreedyWord]) -> Seconds:
    earlier = greedy[index - 1]
    return greedy[index].start - max(earlier.end, earlier.start + _LETTER_TIME * len(earlier.text))


def takes_back(phrase: Sequence[str], locale: Locale, known: Container[str]) -> bool:
    """Whether the phrase is a retraction or a self-correction, or is a short one that opens with a negation."""
    if len(phrase) <= CLAUSE and _ends_with(_without_fillers(list(phrase), locale), locale.retractions):
        return True
    start = rest = locale.fillers.runs(phrase)[-1]
    while ends := locale.editing_terms.ends(phrase, rest):
        rest = locale.fillers.runs(phrase, ends[-1])[-1]
    if any(locale.retractions.ends(phrase, position) for position in range(rest + 1)):
        return True
    is_short = len(phrase) - rest <= FRAGMENT
    if rest > start:
        starts = (locale.articles.runs(phrase, end)[-1] for end in locale.openers.runs(phrase, rest))
        repairs = [phrase[position] for position in starts if position < len(phrase)]
        return is_short or any(word in known or word in locale.numbers or word in locale.negations for word in repairs)
    return is_short and bool(locale.negations.ends(phrase, start))


def _without_fillers(phrase: list[str], locale: Locale) -> list[str]:
    """Cut the fillers from both ends, unless they are all that there is."""
    start = locale.fillers.runs(phrase)[-1]
    stop = next(stop for stop in range(start, len(phrase) + 1) if locale.fillers.runs(phrase, stop)[-1] == len(phrase))
    return phrase[start:stop] or phrase


def _is_remnant(side: list[str], other: list[str], grammar: Grammar) -> bool:
    """Whether a side is no command and too short to be talk, as "did you" is, while the other may be a command."""
    resembles_a_command = 2 * sum(word in grammar.words for word in other) > len(other)
    return len(side) <= REMNANT and resembles_a_command and not grammar.segment(side)


def _breaks_off(phrase: list[str], locale: Locale) -> bool:
    """Whether the phrase is unfinished, as "I don't want you to" is."""
    if len(phrase) < LONG_TALK and phrase[-1] in locale.articles:
        return True
    endings = locale.editing_terms, locale.links, locale.negations
    return any(_ends_with(phrase, last) for last in endings)


def _is_adjunct(phrase: list[str], locale: Locale) -> bool:
    """Whether the phrase is such as "in ten minutes", "as soon as we are on the road" or "the fan, I mean"."""
    if locale.restrictors.ends(phrase):
        return len(phrase) <= (FRAGMENT if locale.questions.ends(phrase) else CLAUSE)
    corrects = _ends_with(phrase, locale.editing_terms) or _ends_with(phrase, locale.restrictors)
    return len(phrase) <= FRAGMENT and (phrase[0] in locale.links or corrects)


def _ends_with(phrase: list[str], last: Phrases) -> bool:
    return any(phrase[-length:] in last for length in range(1, last.longest + 1))


def _is_one_sentence(before: list[str], after: list[str], locale: Locale, grammar: Grammar) -> bool:
    """Whether one side is a piece of a command, such as a digit or a value, and the other could go on from it."""

    def is_known(word: str) -> bool:
        return word in grammar.words or word in locale.numbers

    def is_piece(phrase: list[str]) -> bool:
        return all(map(is_known, phrase)) and grammar.segment(phrase) is None

    if _is_remnant(before, after, grammar) or _is_remnant(after, before, grammar):
        return True
    return (is_piece(after) and is_known(before[-1])) or (is_piece(before) and is_known(after[0]))
