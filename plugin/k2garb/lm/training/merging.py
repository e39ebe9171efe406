"""Adding a grammar's n-grams to those of a text."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from k2garb.errors import K2garbError
from k2garb.lm.counts import Counts, aligned

PAPER_SENTENCES = 200_000.0
"""The size of the generated corpus in ten Bosch's paper."""

CANDIDATES = {
    "counts": (1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0),
    "ngrams": (1.0, 2.0, 4.0, 10.0, 20.0, 50.0, 100.0),
    "sentences": (PAPER_SENTENCES,),
}
"""The weights that cross-validation tries for each method."""


class Events(NamedTuple):
    """The text's n-gram tokens that the grammar has and that it lacks, and the grammar's other n-grams."""

    usual: int
    rare: int
    unknown: int


def count_events(text: Counts, grammar: Counts) -> Events:
    """Classify the longest n-grams as the Dialogos paper's Table 2 does."""
    seen, allowed = (each.events for each in aligned([text, grammar]))
    usual = seen[allowed > 0].sum()
    return Events(round(usual), round(seen.sum() - usual), int(((allowed > 0) & (seen == 0)).sum()))


@dataclass(frozen=True)
class Merging:
    """How a grammar joins a text.

    ``ngrams`` is the Dialogos method: usual events are multiplied by ``weight``, the balance factor; rare
    events keep their counts; unknown events are added once. ``counts`` adds the grammar's expected counts
    for ``weight`` sentences. ``sentences``, the paper's harmful baseline, is that with a weight not tuned.
    """

    method: str
    weight: float

    def __post_init__(self) -> None:
        if self.method not in CANDIDATES:
            raise K2garbError(f"Unknown merging {self.method!r}", remedy=f"Use one of {', '.join(CANDIDATES)}")

    def __call__(self, text: Counts, grammar: Counts) -> Counts:
        """Merge the counts of a text with those of one sentence of the grammar."""
        if self.method != "ngrams":
            return text + grammar * self.weight
        text, grammar = aligned([text, grammar])
        seen = text.events
        events = np.where(grammar.events > 0, np.where(seen > 0, seen * self.weight, 1), seen)
        return Counts.of_events(text.index, events)
