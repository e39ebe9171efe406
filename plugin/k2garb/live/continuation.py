"""Whether a sentence of a grammar could go on."""

from k2garb.fsa import arcs_leaving, states_after
from k2garb.language.language import Language
from k2garb.result import GARB, Result


def is_complete(result: Result, language: Language) -> bool:
    """Whether the result ends with an accepted command that is the start of no longer sentence.

    An n-gram allows any word next, and a wildcard can always take more.
    """
    if language.is_ngram or not result.commands or result.words[-1].word == GARB:
        return False
    said = [word.word for word in result.words if word.start >= result.commands[-1].start]
    # A GARB may be the grammar's own, or garbage to pass over.
    states = states_after(language.fsa, said, optional=[GARB])
    return bool(len(states)) and not language.fsa.label[arcs_leaving(language.fsa, states)].any()
