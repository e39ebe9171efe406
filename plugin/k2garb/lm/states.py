"""What a dialogue state adds to the general model. Its own model is made from the two when it is needed."""

from collections.abc import Container
from dataclasses import dataclass, replace

from k2garb.grammar import Grammar
from k2garb.lm.adaptation import Adaptation, adapt
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.counts import Counts
from k2garb.lm.mixture import GrammarModel, LanguageModel

PEN = "+pen"
"""Ends the name of a state's variant for turns with a gesture."""


def state_name(state: str | None, pen: bool) -> str | None:
    """Return the most particular name that a turn's state could have."""
    return f"{state}{PEN}" if state is not None and pen and not state.endswith(PEN) else state


def known_state(name: str | None, known: Container[str]) -> str | None:
    """Return the name or else, if it is a pen variant, its state's; None if neither is known."""
    if name is None or name in known:
        return name
    return name.removesuffix(PEN) if name.removesuffix(PEN) in known else None


@dataclass(frozen=True, eq=False)
class State:
    """One dialogue state.

    :param roots: the rules of the general grammar that are its own sentences or global commands, if it has any.
    :param ngrams: its counts, for each trained n-gram of the general model.
    :param weights: of the general model's parts and then, if there is one more, of its own grammar.
    """

    roots: tuple[str, ...] = ()
    ngrams: tuple[tuple[Counts, Adaptation], ...] = ()
    weights: tuple[float, ...] = ()

    def model(self, general: LanguageModel, grammar: Grammar | None) -> LanguageModel:
        """Return the state's model."""
        parts = list(general.parts)
        for number, (counts, adaptation) in enumerate(self.ngrams):
            part = parts[number]
            assert isinstance(part, ClassNgram)
            parts[number] = replace(part, ngram=adapt(part.ngram, counts, adaptation))
        if grammar and len(self.weights) > len(parts):
            parts.append(GrammarModel.of(grammar, self.roots))
        return LanguageModel(tuple(parts), self.weights)
