"""The words in a command's phrase that are no part of it. They are unsafe until they are known to be harmless."""

from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract

from k2garb.decoding.hypothesis import GreedyWord, PathWord, texts
from k2garb.decoding.turn import TurnContext
from k2garb.locales import Locale, Phrase, Phrases
from k2garb.locales.phonetics import phone_distance
from k2garb.locales.sounds import pronunciations

MAX_MISHEARD_WORDS = 10
"""In a longer run of extra words, only the exact harmless phrases are looked for."""

_LONGEST_PHRASE = 6  # Greedy words that may stand for one misheard phrase.
_SHORTLIST = 12  # Phrases whose pronunciations are compared.
_CANDIDATES = 4  # Of those, the ones that are scored against the audio.
_MAX_MISHEARD_PHRASES = 2  # With more, the words are other talk, and not worth scoring.


def harmless_reading(run: Sequence[int], harmless: Phrases, turn: TurnContext) -> list[PathWord]:
    """Return the run of harmless phrases that sounds most like these greedy words, with their times.

    Where it differs from them, the verifier decides whether the acoustic model only misheard it.
    """
    extra = [turn.greedy[position] for position in run]
    words = texts(extra)
    if harmless.cover(words):
        return [PathWord(word.text, word.start, word.end) for word in extra]
    may_differ = not turn.is_typed and len(words) <= MAX_MISHEARD_WORDS
    segments = _segments(words, harmless, turn.locale, may_differ)
    is_scored = sum(len(candidates) > 1 for _, candidates in segments) <= _MAX_MISHEARD_PHRASES
    reading: list[PathWord] = []
    for own, candidates in segments:
        phrase = candidates[0]
        if is_scored and len(candidates) > 1:
            first, stop = run[own.start], run[own.stop - 1] + 1
            phrase = min(candidates, key=lambda each: turn.evidence.mismatch(first, stop, each).ratio)
        reading += _timed(phrase, extra[own.start : own.stop])
    return reading


def _segments(
    words: list[str], harmless: Phrases, locale: Locale, may_differ: bool
) -> list[tuple[range, Sequence[Phrase]]]:
    """Cut the words into stretches with the fewest phone edits. Return each with the phrases that it may be."""
    # For each number of words: the fewest edits, where the last stretch starts, and its candidates.
    best: list[tuple[float, int, Sequence[Phrase]]] = [(0, 0, ())]
    for stop in range(1, len(words) + 1):
        sounds = len(pronunciations(words[stop - 1 : stop], locale)[0]) if may_differ else 1
        options: list[tuple[float, int, Sequence[Phrase]]] = [(best[-1][0] + sounds + 1, stop - 1, [()])]
        for start in range(max(0, stop - harmless.longest), stop):
            stretch = tuple(words[start:stop])
            if stretch in harmless:
                options.append((best[start][0], start, [stretch]))
            elif may_differ and len(stretch) <= _LONGEST_PHRASE and (near := _nearest(stretch, harmless, locale)):
                edits = near[0][0]
                options.append((best[start][0] + edits, start, [each for own, each in near if edits or not own]))
        best.append(min(options, key=lambda option: option[0]))
    segments, stop = [], len(words)
    while stop:
        _, start, candidates = best[stop]
        segments.append((range(start, stop), candidates))
        stop = start
    return segments[::-1]


@lru_cache(maxsize=4096)
def _nearest(words: Phrase, harmless: Phrases, locale: Locale) -> list[tuple[float, Phrase]]:
    """Return the phrases that sound most like the words, with their edits, where at least half of the sounds stay."""
    sounds, known = pronunciations(words, locale), _sounds_of(harmless, locale)
    most = (len(sounds[0]) + 1) // 2
    found = extract(sounds[0], known, scorer=Levenshtein.distance, score_cutoff=most + 1, limit=_SHORTLIST)
    phrases = [tuple(harmless.texts[index].split()) for *_, index in found]
    near = sorted((phone_distance(sounds, pronunciations(phrase, locale)), phrase) for phrase in phrases)
    return [(edits, phrase) for edits, phrase in near[:_CANDIDATES] if edits <= most]


@lru_cache(maxsize=64)
def _sounds_of(harmless: Phrases, locale: Locale) -> list[str]:
    """Return a pronunciation of each of ``harmless.texts``."""
    sounds = {word: pronunciations([word], locale)[0] for word in {word for phrase in harmless for word in phrase}}
    return ["".join([sounds[word] for word in text.split()]) for text in harmless.texts]


def _timed(phrase: Sequence[str], greedy: Sequence[GreedyWord]) -> list[PathWord]:
    """Give each word the time of the same greedy word, or else that of them all."""
    times = {word.text: (word.start, word.end) for word in greedy}
    if len(phrase) == len(greedy):
        return [PathWord(text, word.start, word.end) for text, word in zip(phrase, greedy, strict=True)]
    return [PathWord(text, *times.get(text, (greedy[0].start, greedy[-1].end))) for text in phrase]
