"""The English words that matter when they are heard beside a command."""

from k2garb.text.marks import FILLED_PAUSES


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


HUMS = _words("m mm mmm hm hmm")
"""What models hear in silence."""

HARMLESS = FILLED_PAUSES | _words(
    """a about actually alright also am an and around can could erm hello hey hi just kindly let like maybe me
    now of oh ok okay please right see sir so thank thanks the then think well will would yeah you"""
)
"""Hesitation, politeness and hedges. They neither make a turn side talk nor change a value."""

ANSWERS = _words("yes yeah yep no nope")
"""What may open a turn and answer the question, whatever remark follows."""

BRIDGES = HARMLESS | _words("i we do ever going gonna have need really should to us wanna want")
"""What may stand between a negation and its verb, as in "I don't want you to erase this"."""

RETRACTIONS = _words("cancel forget mind nevermind scratch")
"""With the negations, what takes back the command that it follows."""

CORRECTIONS = RETRACTIONS | _words("actually instead mean meant oops rather sorry wait")
"""What marks the words around it as a repair."""
