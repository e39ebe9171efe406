"""Synthetic text for the language-model benchmarks."""

import string

import numpy as np


def made_up_words(count: int, rng: np.random.Generator) -> list[str]:
    """Return different words of 3 to 9 letters, with consonants and vowels taking turns."""
    vowels = list("aeiou")
    letters = [[letter for letter in string.ascii_lowercase if letter not in vowels], vowels]
    words: dict[str, None] = {}
    while len(words) < count:
        rows = np.stack([rng.choice(letters[place % 2], count) for place in range(9)], axis=1).tolist()
        words |= dict.fromkeys("".join(row[:n]) for row, n in zip(rows, rng.integers(3, 10, count), strict=True))
    return list(words)[:count]


def zipf_lines(size: int, words: list[str], rng: np.random.Generator) -> list[str]:
    """Return ``size`` words in sentences of about 12. Half follow Zipf's law, and half the word before."""
    weights = 1 / np.arange(1, len(words) + 1)
    ids = rng.choice(len(words), size, p=weights / weights.sum())
    follows = np.flatnonzero(rng.random(size - 1) < 0.5)
    ids[follows + 1] = (7 * ids[follows] + rng.integers(0, 3, len(follows))) % len(words)
    text = np.array(words, object)[ids].tolist()
    ends = np.flatnonzero(rng.random(size) < 1 / 12).tolist()
    return [" ".join(text[a:b]) for a, b in zip([0, *ends], [*ends, size], strict=True) if b > a]
