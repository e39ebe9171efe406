"""Which skipped words the locale's table will pass, so that a parser can prefer a reading that skips only those."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from k2garb.grammar import SlotSpan
from k2garb.locales import Locale, Phrases
from k2garb.nlu.harmless import harmless_words
from k2garb.nlu.parser import Parse
from k2garb.result import GARB


def harmless_positions(words: Sequence[str], locale: Locale) -> set[int]:
    """Return the positions of what may be harmless: the opening and closing phrases, and fillers and articles."""
    start, end = _edges(words, locale, len(words), 0)
    return {*range(start), *positions_of(harmless_words(locale).inside, words), *range(end, len(words))}


def restricting_positions(words: Sequence[str], locale: Locale) -> set[int]:
    """Return the positions of the words that could reverse or restrict a meaning."""
    return positions_of(locale.negations, words) | positions_of(locale.restrictors, words)


def positions_of(phrases: Phrases, words: Sequence[str]) -> set[int]:
    return {i for start in range(len(words)) for end in phrases.ends(words, start) for i in range(start, end)}


def unexplained_count(words: Sequence[str], parse: Parse, locale: Locale) -> int:
    """Count the skipped words in the runs that are not harmless where they stand."""
    harmless, count = harmless_words(locale), 0
    for skipped, group in groupby(range(len(words)), parse.skipped.__contains__):
        run = list(group)
        if skipped:
            inside = any(start < run[0] < end for start, end, _ in parse.commands)
            outer = (
                harmless.before if run[0] == 0 else harmless.after if run[-1] == len(words) - 1 else harmless.between
            )
            phrases = harmless.inside if inside else outer
            said = [words[i] for i in run if words[i] != GARB]
            count += 0 if phrases.cover(said) else len(said)
    return count


def with_whole_edges(words: Sequence[str], skipped: set[int], spans: Iterable[SlotSpan], locale: Locale) -> set[int]:
    """Skip all of the opening or closing phrases if part is skipped: "if you can" is harmless, and "if" is not."""
    said = [span for span in spans if span.end > span.start]
    first, last = min((span.start for span in said), default=len(words)), max((span.end for span in said), default=0)
    start, end = _edges(words, locale, first, last)
    edges = [edge for edge in (range(start), range(end, len(words))) if not skipped.isdisjoint(edge)]
    return skipped.union(*edges) if start < end else skipped


def _edges(words: Sequence[str], locale: Locale, first: int, last: int) -> tuple[int, int]:
    """Return where the opening phrases end, by ``first``, and where the closing ones begin, from ``last`` on."""
    harmless = harmless_words(locale)
    end = next(end for end in range(last, len(words) + 1) if harmless.after.runs(words, end)[-1] == len(words))
    return harmless.before.runs(words[:first])[-1], end
