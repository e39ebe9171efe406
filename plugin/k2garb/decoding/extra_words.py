"""The words in a command's phrase that are no part of it. They are unsafe until they are known to be harmless."""

from collections.abc import Sequence

from k2garb.decoding.hypothesis import GreedyWord, PathWord, texts
from k2garb.locales import Phrases

MAX_MISHEARD_WORDS = 10
"""In a longer run of extra words, only the exact harmless phrases are looked for."""

_LONGEST_PHRASE = 6  # Greedy words that may stand for one misheard phrase.


def harmless_reading(extra: Sequence[GreedyWord], harmless: Phrases, is_typed: bool) -> list[PathWord]:
    """Return the run of harmless phrases that is spelt most like the extra words, with their times.

    Where it differs from them, the verifier decides whether the acoustic model only misheard it.
    """
    words = texts(extra)
    if harmless.cover(words):
        return [PathWord(word.text, word.start, word.end) for word in extra]
    may_differ = not is_typed and len(words) <= MAX_MISHEARD_WORDS
    # For each number of words: the fewest edits, where the last phrase starts, and that phrase.
    best: list[tuple[int, int, Sequence[str]]] = [(0, 0, ())]
    for stop in range(1, len(words) + 1):
        options: list[tuple[int, int, Sequence[str]]] = [(best[-1][0] + len(words[stop - 1]) + 1, stop - 1, ())]
        for start in range(max(0, stop - harmless.longest), stop):
            if words[start:stop] in harmless:
                options.append((best[start][0], start, words[start:stop]))
            elif may_differ and stop - start <= _LONGEST_PHRASE and (near := _nearest(words[start:stop], harmless)):
                options.append((best[start][0] + near[0], start, near[1]))
        best.append(min(options, key=lambda option: option[0]))
    reading: list[PathWord] = []
    stop = len(words)
    while stop:
        _, start, phrase = best[stop]
        reading[:0] = _timed(phrase, extra[start:stop])
        stop = start
    return reading


def _nearest(words: list[str], harmless: Phrases) -> tuple[int, list[str]] | None:
    """Return the edits to the nearest phrase, and its words, if at least half of the letters stay."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import extractOne

    text = " ".join(words)
    found = extractOne(text, harmless.texts, scorer=Levenshtein.distance, score_cutoff=(len(text) + 1) // 2)
    return found and (int(found[1]), found[0].split())


def _timed(phrase: Sequence[str], greedy: Sequence[GreedyWord]) -> list[PathWord]:
    """Give each word the time of the same greedy word, or else that of them all."""
    times = {word.text: (word.start, word.end) for word in greedy}
    if len(phrase) == len(greedy):
        return [PathWord(text, word.start, word.end) for text, word in zip(phrase, greedy, strict=True)]
    return [PathWord(text, *times.get(text, (greedy[0].start, greedy[-1].end))) for text in phrase]
