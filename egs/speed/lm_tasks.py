"""Synthetic n-gram tasks and posteriors, for the search benchmarks here and in egs/gpu."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from lm_data import made_up_words, zipf_lines

from k2garb.garbage import find_garbage_model
from k2garb.graph.compile import Graph, compile_graph
from k2garb.language.kinds import NgramMixture
from k2garb.language.language import Language
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.sentences import Sentences
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train
from k2garb.settings import Settings
from k2garb.tokens.tokens import Tokens

TOKENS = Tokens(["<blk>", "|", *string.ascii_lowercase], 0)
UTTERANCES = 100
SETTINGS = Settings(garbage=False, multiple_commands=False, word_bonus=2.5, separator_penalty=8.0)


@dataclass
class Task:
    """A model, and sentences that it was not trained on."""

    language: Language
    sentences: list[str]

    @classmethod
    def of(cls, lines: list[str], order: int, classes: Classes, tests: list[str]) -> "Task":
        words = sorted({word for line in lines for word in line.split()})
        material = TrainingData(Sentences.of(lines[UTTERANCES:]), classes=classes, words=words)
        return cls(
            Language.of(NgramMixture(train(material, Options(lm="ngram", order=order)).model).within_budget()), tests
        )

    def compile(self) -> Graph:
        return compile_graph(self.language.fsa, TOKENS, find_garbage_model("best"), SETTINGS)


def timetable(rng: np.random.Generator, extra: Sequence[str] = ()) -> Task:
    """5,000 sentences of 400 words, with a class of 3,000 names after any of 12 of them; and ``extra`` ones."""
    words = made_up_words(3400, rng)
    plain, names = words[:400], [f"{w} {words[i]}" if i % 5 == 0 else w for i, w in enumerate(words[400:])]
    lines = [
        " ".join(f"{word} <town>" if word in plain[4:16] and rng.random() < 0.6 else word for word in line.split())
        for line in zipf_lines(60_000, plain, rng)
    ]
    tests = [" ".join(rng.choice(names) if w == "<town>" else w for w in line.split()) for line in lines[:UTTERANCES]]
    return Task.of([*lines, *extra], 3, Classes([WordClass.of("town", names)]), tests)


def dictation(
    rng: np.random.Generator, vocabulary: int = 20_000, text: int = 300_000, extra: Sequence[str] = ()
) -> Task:
    """A bigram of ``vocabulary`` words, from ``text`` words of text and any ``extra`` sentences."""
    words = made_up_words(vocabulary, rng)
    lines = zipf_lines(text, words, rng)
    return Task.of([*lines, *words, *extra], 2, Classes(), lines[:UTTERANCES])


def spoken(sentence: str, rng: np.random.Generator) -> np.ndarray:
    """Log-probs like a character model's: sharp peaks between blanks, with a rival for one letter in five."""
    letters = [TOKENS.symbols.index(letter) for letter in sentence.replace(" ", "|") + "|"]
    peaks = 10 + np.cumsum(rng.integers(2, 5, len(letters)))
    logits = rng.normal(0, 1.5, (peaks[-1] + 10, len(TOKENS))).astype(np.float32)
    logits[:, 0] += 14
    logits[peaks, 0] -= 10
    logits[peaks, letters] += 12
    unsure = peaks[rng.random(len(peaks)) < 1 / 5]
    logits[unsure, rng.integers(2, len(TOKENS), len(unsure))] = rng.normal(13, 3, len(unsure))
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
