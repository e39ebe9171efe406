"""A language spelt in letters, for models whose tokens have no one spelling for a word.

Such a graph leaves capitals, punctuation and the division into tokens to the model.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import Place
from k2garb.fsa.fsa import Fsa
from k2garb.garbage.models import BestToken
from k2garb.graph.compile import TokenGraph, compile_tokens
from k2garb.settings import GraphSettings
from k2garb.text.spoken import lower_case
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.tokens import WORD_START, Spelling, Tokens

UNKNOWN, SEPARATOR, JOINT = 0, 1, -1
"""A letter that only garbage reads; a space or punctuation; and a hyphen or apostrophe, which may end a word."""

LETTERS_PER_TOKEN = 3
"""A setting's cost for a frame, which holds one subword, is spread over so many letters."""

_JOINTS = "-'’"


class Letters(Tokens):
    """The letters of a model's tokens, as the tokens of a character model."""

    def __init__(self, tokens: Tokens, locale: str = "en") -> None:
        self.written: Sequence[str] = [lower_case(text, locale) for text in written_texts(tokens)]
        """What each of the model's tokens adds to its lower-case text, punctuation included."""
        letters = sorted(filter(_is_letter, set("".join(self.written).casefold())))
        super().__init__(["<unknown>", "|", *letters], UNKNOWN)
        self._labels = {letter: label for label, letter in enumerate(self.symbols)} | dict.fromkeys(_JOINTS, JOINT)

    def spell(self, word: str) -> list[Spelling]:
        return super().spell("".join(char for char in word.casefold() if char not in _JOINTS + WORD_START))

    def labels(self, text: str) -> list[int]:
        """Return the label of each character of written text."""
        return [self._labels.get(char, UNKNOWN if _is_letter(char) else SEPARATOR) for char in text.casefold()]

    @cached_property
    def of_tokens(self) -> tuple[Array, Array]:
        """The labels of all of the model's tokens in a row, without a leading space, and where each one's begin."""
        rows = [self.labels(text.lstrip()) for text in self.written]
        return np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)])

    @cached_property
    def starts_word(self) -> Array:
        return np.array([text.startswith(" ") for text in self.written])

    @cached_property
    def is_figure(self) -> Array:
        return np.array([has_figure(text) for text in self.written])

    @cached_property
    def lengths(self) -> Array:
        return np.array([sum(map(_is_letter, text)) for text in self.written], np.float32)


@dataclass(frozen=True, eq=False)
class LetterGraph:
    """:param split_penalty: the cost of a space in the model's text that lies within a word of the language."""

    graph: TokenGraph
    letters: Letters
    split_penalty: float

    @cached_property
    def slack(self) -> float:
        """The most that an arc gains, where words have a bonus."""
        return -float(self.graph.fsa.cost.min(initial=0))


class _AnyText(BestToken):
    """Garbage is a letter, and then any letters and spaces. The search knows their scores."""

    def __init__(self, letter_cost: float) -> None:
        self._letter_cost = letter_cost

    def subgraph(self, tokens: Tokens) -> Fsa:
        cost, letter = self._letter_cost, len(tokens)
        return Fsa.from_arrays([0, 1, 1], [1, 1, 1], [letter, letter, SEPARATOR], [cost, cost, 0], [np.inf, 0.0])


def compile_letters(
    words: Fsa,
    letters: Letters,
    settings: GraphSettings,
    lexicon: Lexicon | None = None,
    places: Mapping[str, Place] | None = None,
) -> LetterGraph:
    """Compile a word automaton, with garbage that reads the label ``len(letters)``."""
    penalty = 4.0 if settings.garbage_penalty is None else settings.garbage_penalty
    graph = compile_tokens(words, letters, _AnyText(penalty / LETTERS_PER_TOKEN), settings, lexicon, places)
    return LetterGraph(graph, letters, settings.separator_penalty)


def has_figure(text: str) -> bool:
    """Whether text holds a digit, or a sign that is read out, such as ``%``."""
    return any(char.isdigit() or char in "%°&+" or unicodedata.category(char) == "Sc" for char in text)


def _is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN" or char == "\N{REPLACEMENT CHARACTER}"


def written_texts(tokens: Tokens) -> list[str]:
    """Return each token's lower-case text, with punctuation. In a script with no spaces, each token is a word."""
    texts = list(tokens.texts)
    for column in tokens.punctuation:
        texts[column] = tokens.symbols[column].replace(WORD_START, " ")
    is_spaced = any(text.startswith(" ") for text in texts)
    return texts if is_spaced else [text and f" {text}" for text in texts]
