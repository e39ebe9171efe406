"""What a search hands to the verifier. Nothing here depends on CTC, so any search or typed text can fill it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from k2garb.graph.arcs import Role
from k2garb.result import Seconds

Family = Literal["letters", "subwords", "transducers"]
"""The kinds of model that have their own verifier weights: CTC of letters or phones, CTC of subwords, transducers."""


class PathWord(NamedTuple):
    """A word of the best path. A wildcard and a stretch of boundary garbage are each one ``GARB``."""

    text: str
    start: Seconds
    end: Seconds
    role: int = Role.WORD


class GreedyWord(NamedTuple):
    """A word of the greedy reading, which is what the acoustic model outputs with no language.

    :param log_prob: of its tokens and of the blanks before it. It is near 0 where the model is sure.
    """

    text: str
    start: Seconds
    end: Seconds
    log_prob: float = 0.0


class Rival(NamedTuple):
    """Another entry of the n-best list: its words and wildcards, and how much more it costs than the best."""

    words: Sequence[str]
    margin: float


class Mismatch(NamedTuple):
    """How much less the acoustic model likes other words than its greedy ones, in natural-log units.

    :param ratio: the log-likelihood of the greedy reading, less that of the other.
    :param peak: the most that the other reading loses at any one frame or step. A model that mishears is a little wrong
        in several places, and one that hears another word is sure of it in at least one.
    """

    ratio: float
    peak: float


class AcousticScorer(Protocol):
    """Scores other words against one utterance's audio."""

    @property
    def family(self) -> Family: ...

    def mismatch(self, first: int, stop: int, words: Sequence[str]) -> Mismatch:
        """Compare the greedy reading with one that has ``words`` in place of its words ``first:stop``."""


@dataclass(slots=True)
class Hypothesis:
    """One utterance as a search sees it. Both lists of words are in order of time.

    :param scorer: None for typed text, whose words are certain.
    """

    words: Sequence[PathWord]
    greedy: Sequence[GreedyWord]
    scorer: AcousticScorer | None = None
    rivals: Sequence[Rival] = ()


def texts(words: Sequence[PathWord] | Sequence[GreedyWord]) -> list[str]:
    return [word.text for word in words]
