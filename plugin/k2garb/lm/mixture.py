"""The language model: a weighted choice, made once a sentence, between n-grams and the grammar itself."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from k2garb.arrays import Array, ids_in
from k2garb.fsa import Fsa, optimize
from k2garb.fsa.operations import union
from k2garb.grammar import Grammar
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes
from k2garb.lm.sentences import EOS_ID, Sentences
from k2garb.lm.spans import Matcher

GRAMMAR_WEIGHT = 0.9
"""The grammar's share where no text can tell, and the most that a text can give it.

A grammar is usually written from the text at hand, which therefore cannot show how often users will leave it.
"""


def with_share(weights: Array, count: int, share: float) -> Array:
    """Scale the last ``count`` weights to add up to ``share``, and the others to the rest of 1."""
    first, last = weights[:-count], weights[-count:]
    return np.append(first / first.sum() * (1 - share), last / last.sum() * share)


@dataclass(frozen=True, eq=False)
class GrammarModel:
    """A grammar's own probabilities, as an epsilon-free word automaton.

    :param roots: the rules that its sentences start at, if not all of the grammar's.
    """

    fsa: Fsa
    roots: tuple[str, ...] = ()

    @classmethod
    def of(cls, grammar: Grammar, roots: tuple[str, ...] = ()) -> "GrammarModel":
        return cls((grammar.with_roots(roots) if roots else grammar).to_fsa(), roots)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.fsa)

    def unknown(self, text: Sentences) -> Array:
        """Return which tokens the grammar has no word for."""
        return (ids_in(self.fsa.symbols, text.words) < 0)[text.tokens] & (text.tokens > EOS_ID)

    def score(self, text: Sentences, skipped: Array) -> Array:
        """Return each sentence's log-probability. A grammar cannot skip a word."""
        return self._matcher.score(text)

    @cached_property
    def _optimized(self) -> Fsa:
        return optimize(self.fsa)

    def to_fsa(self) -> Fsa:
        return self._optimized


Part = ClassNgram | GrammarModel


class Scorer(Protocol):
    """Anything that scores text as :meth:`LanguageModel.score` does."""

    def score(self, text: Sentences) -> tuple[Array, Array]: ...


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """A sentence's probability is the weighted sum of its probabilities under the parts.

    The first part sets the vocabulary; it is the main n-gram, if there is one.
    """

    parts: tuple[Part, ...]
    weights: tuple[float, ...] = (1.0,)

    @property
    def classes(self) -> Classes:
        main = self.parts[0]
        return main.classes if isinstance(main, ClassNgram) else Classes()

    def score(self, text: Sentences) -> tuple[Array, Array]:
        """Return each sentence's natural-log probability, and which tokens it leaves out as unknown."""
        unknown = self.parts[0].unknown(text)
        scores = np.array([part.score(text, unknown) for part in self.parts])
        return np.logaddexp.reduce(scores + np.log(self.weights)[:, None]), unknown

    def to_fsa(self) -> Fsa:
        """Return the word automaton. Back-off, and entering and leaving a class, are epsilon arcs."""
        fsas = [part.to_fsa() for part in self.parts]
        return fsas[0] if len(fsas) == 1 else union(fsas, self.weights)

    def within_budget(self) -> "LanguageModel":
        """Return this model or, if its graph would copy a long class too often, one with fewer histories."""
        parts = tuple(part.within_budget() if isinstance(part, ClassNgram) else part for part in self.parts)
        return self if parts == self.parts else replace(self, parts=parts)

    def with_parts(self, classes: Classes, grammar: Grammar | None) -> "LanguageModel":
        """Return the model with new members for these classes and, if one is given, a new grammar."""

        def renewed(part: Part) -> Part:
            if isinstance(part, GrammarModel):
                return part if grammar is None else GrammarModel.of(grammar, part.roots)
            return replace(part, classes=Classes(classes.get(token, old) for token, old in part.classes.items()))

        return replace(self, parts=tuple(map(renewed, self.parts)))
