"""Perplexity, and how well a text's normalised utterances cover another's."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from k2garb.lm.classes import Classes
from k2garb.lm.mixture import Scorer
from k2garb.lm.sentences import Sentences


@dataclass(frozen=True)
class Perplexity:
    """What a model makes of a text.

    :param perplexity: per word and ``</s>``, without unknown words; None if any sentence is impossible.
    :param words: all words, unknown ones too, and one ``</s>`` a sentence.
    :param oov: the words outside the vocabulary.
    :param impossible: the sentences of probability 0, which only a strict grammar has.
    :param log10prob: the total of the other sentences.
    """

    perplexity: float | None
    words: int
    oov: int
    sentences: int
    impossible: int
    log10prob: float


def perplexity(model: Scorer, text: Sentences) -> Perplexity:
    """Score a text that has at least one sentence."""
    scores, unknown = model.score(text)
    possible = np.isfinite(scores)
    words, oov, total = len(text.tokens) - len(text), int(unknown.sum()), scores[possible].sum()
    value = float(np.exp(min(-total / (words - oov), 700))) if possible.all() else None
    return Perplexity(value, words, oov, len(text), int((~possible).sum()), float(total / np.log(10)))


@dataclass(frozen=True)
class CoveragePoint:
    """The shares of both texts that the ``rank`` most frequent normalised utterances of training cover."""

    rank: int
    utterance: str
    count: int
    train: float
    test: float | None


@dataclass(frozen=True)
class Coverage:
    """The coverage curve, and for each test sentence its normalised utterance and whether training has it."""

    curve: list[CoveragePoint]
    utterances: list[str]
    seen: list[bool]

    def parts(self) -> dict[str, dict[str, int]]:
        """Count the sentences and the different normalised utterances of the seen and unseen parts."""
        parts = {
            name: [utterance for utterance, seen in zip(self.utterances, self.seen, strict=True) if seen == wanted]
            for name, wanted in (("seen", True), ("unseen", False))
        }
        return {name: {"sentences": len(part), "utterances": len(set(part))} for name, part in parts.items()}


def normalised_utterances(text: Sentences, classes: Classes) -> list[str]:
    """Return each sentence with its class's token in place of each member."""
    return [" ".join(words) for words in classes.normalise(text).to_lists()]


def coverage(train: Sentences, test: Sentences | None, classes: Classes) -> Coverage:
    """Rank the training text's normalised utterances by frequency, and see how much they cover."""
    counts = Counter(normalised_utterances(train, classes))
    utterances = normalised_utterances(test, classes) if test else []
    in_test = Counter(utterances)
    ranked = counts.most_common()
    totals = zip(accumulate(n for _, n in ranked), accumulate(in_test[u] for u, _ in ranked), strict=True)
    curve = [
        CoveragePoint(rank, *ranked[rank - 1], covered / len(train), tested / len(test) if test else None)
        for rank, (covered, tested) in enumerate(totals, 1)
    ]
    return Coverage(curve, utterances, [utterance in counts for utterance in utterances])
