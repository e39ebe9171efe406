"""What the page says about each metric, figure and finding, for a reader who has not seen the manual."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

from k2garb.scoring import findings
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.metric import Metric

METRICS = {
    "nist": "Word errors as NIST's sclite counts them. Each GARB is an ordinary wrong word.",
    "garb": "Word errors when a run of GARBs stretches or shrinks to the words it covers, so its length is free.",
    "transcript": "Word errors after each GARB is replaced by the words that the acoustic model heard there.",
    "oov": "How well GARB marks the reference words that are out of the recogniser's vocabulary (OOV).",
    "understanding": "Whether the accepted commands have the labelled intent (the action) and slots (its values).",
}
FIGURES = {
    "sentences": "utterances that have a reference transcript",
    "words": "words in the references",
    "correct": "reference words that were recognised",
    "substitutions": "reference words recognised as another word",
    "deletions": "reference words that were left out",
    "insertions": "recognised words that were not said",
    "errors": "substitutions, deletions and insertions together",
    "wrong_sentences": "utterances with at least one error",
    "word_correct": "correct words over reference words",
    "word_accuracy": "correct words less insertions, over reference words",
    "wer": "word error rate: errors over reference words",
    "sentence_error": "share of utterances with at least one error",
    "oov_words": "reference words that are not in the vocabulary",
    "detected": "those of them that a GARB covers",
    "false_alarms": "known words under a GARB, and GARBs that cover nothing",
    "precision": "detected words over detected words and false alarms",
    "recall": "share of OOV words detected",
    "commands": "utterances labelled with an intent",
    "right_intents": "commands accepted with the labelled intent",
    "right_commands": "commands accepted with exactly the labelled intent and slots",
    "right_but_for_extras": "the same, allowing extra slots and commands",
    "false_rejects": "commands that were not accepted",
    "off_topic": "utterances labelled as having no command",
    "all_wrong_accepts": "times a program would have done the wrong thing: the next two rows together",
    "wrong_accepts": "commands accepted with a wrong, missing or extra intent or slot",
    "false_accepts": "off-topic utterances accepted as a command",
    "labelled_slots": "slot values in the labels",
    "given_slots": "slot values in the accepted results",
    "right_slots": "slot values that are in both",
    "intent_accuracy": "share of commands accepted with the right intent",
    "slot_precision": "share of accepted slot values that were labelled",
    "slot_recall": "share of labelled slot values that were accepted",
    "command_accuracy": "share of commands accepted and wholly right",
    "lenient_accuracy": "the same, allowing extra slots and commands",
    "false_reject_rate": "share of commands that were not accepted",
    "false_accept_rate": "share of off-topic utterances that were accepted",
    "any_wrong_accept_rate": "wrong accepts of any kind over all labelled utterances",
}


class FindingKind(NamedTuple):
    title: str
    advice: str
    columns: list[str]
    find: Callable[[Comparison], findings.Occurrences]


FINDING_KINDS = (
    FindingKind(
        "Wrong intents accepted",
        "A program would have run the wrong action, or acted on speech that was no command.",
        ["should be", "accepted as"],
        findings.intent_confusions,
    ),
    FindingKind(
        "Wrong slots accepted",
        "The action was right, but one of its values was wrong, missing or extra.",
        ["slot", "should be", "accepted as"],
        findings.slot_confusions,
    ),
    FindingKind(
        "Why commands were rejected",
        "A lower threshold recovers only those rejected for their confidence.",
        ["reason"],
        findings.reasons_for_rejection,
    ),
    FindingKind(
        "Extra words that stopped a command",
        "The grammar does not explain these words. Add those that your users mean.",
        ["words"],
        findings.unexplained_words,
    ),
    FindingKind(
        "Words said under GARB",
        "What was really said where the recogniser wrote GARB. Common ones belong in the grammar.",
        ["said"],
        findings.said_under_garbage,
    ),
    FindingKind(
        "Words heard under GARB",
        "What the acoustic model heard where the recogniser wrote GARB, off-topic speech aside.",
        ["heard"],
        findings.heard_under_garbage,
    ),
    FindingKind(
        "Word confusions",
        "Words that were mistaken, left out or added, other than GARB.",
        ["said", "recognised"],
        findings.word_confusions,
    ),
)


def about_metric(metric: Metric) -> str:
    """Return what a built-in metric measures, or the first paragraph of another's docstring."""
    return METRICS.get(metric.name) or inspect.cleandoc(type(metric).__doc__ or "").split("\n\n")[0]
