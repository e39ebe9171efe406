"""What became of each utterance: whether a program acted on it, and whether it should have."""

from enum import StrEnum

from k2garb.scoring.comparison import Comparison, Utterance
from k2garb.scoring.kernel import CORRECT
from k2garb.scoring.understanding import applies, is_accepted, meanings


class Outcome(StrEnum):
    """The worst come first. "Not labelled" means that the reference has no ``intent`` field."""

    WRONG_COMMAND = "wrong command accepted"
    FALSE_ACCEPT = "off topic accepted"
    ACCEPTED_WITH_ERRORS = "accepted with word errors, not labelled"
    FALSE_REJECT = "command rejected"
    RIGHT_COMMAND = "right command"
    RIGHT_REJECT = "off topic rejected"
    ACCEPTED = "accepted, not labelled"
    REJECTED = "rejected, not labelled"


def outcomes(comparison: Comparison) -> list[Outcome | None]:
    """Return each utterance's outcome, or None if its hypothesis is only words."""
    labelled = applies(comparison)
    errors = comparison.transcript.count(comparison.transcript.edits != CORRECT).tolist()
    return [
        _judged(each) if labelled and "intent" in each.labels else _unjudged(each, errors[each.index])
        for each in comparison
    ]


def _judged(utterance: Utterance) -> Outcome:
    wanted = meanings(utterance.labels)
    if not is_accepted(utterance.result):
        return Outcome.FALSE_REJECT if wanted else Outcome.RIGHT_REJECT
    if not wanted:
        return Outcome.FALSE_ACCEPT
    return Outcome.RIGHT_COMMAND if meanings(utterance.result) == wanted else Outcome.WRONG_COMMAND


def _unjudged(utterance: Utterance, word_errors: int) -> Outcome | None:
    if is_accepted(utterance.result):
        return Outcome.ACCEPTED_WITH_ERRORS if word_errors else Outcome.ACCEPTED
    return Outcome.REJECTED if utterance.result.get("status") else None
