"""The choices that a user can make about a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from k2garb.config.schema import Choice, Flag, Kind, Name, Number, checked, described
from k2garb.errors import K2garbError, Place
from k2garb.lm.smoothing import Smoothing
from k2garb.lm.training.merging import CANDIDATES

MAX_ORDER = 20


def _option(kind: Kind, about: str) -> Any:
    return described(None, kind, about)


def _whole(low: int, high: float = 1e9) -> Number:
    return Number(low, high, whole=True)


@dataclass(frozen=True)
class Options:
    """Each field is an option of ``build`` and a key of its configuration. None leaves the choice open."""

    lm: str | None = _option(
        Choice(("auto", "grammar", "ngram")),
        "A mixture chosen by cross-validation (the default), the strict grammar, or one n-gram.",
    )
    order: int | None = _option(_whole(1, MAX_ORDER), "The n-gram's order.")
    smoothing: str | None = _option(Name(), "kneser-ney (kn), witten-bell (wb), katz (gt) or absolute.")
    discount: float | None = _option(Number(1e-6, 1 - 1e-6), "A fixed discount for absolute or kneser-ney.")
    floor: float | None = _option(Number(0, 1), "The least probability of any word after any history.")
    merge: str | None = _option(Choice(tuple(CANDIDATES)), "How the grammar's n-grams join the text's.")
    balance: float | None = _option(
        Number(1e-6, 1e9), "The balance factor of '--merge ngrams'; otherwise the grammar's weight in sentences."
    )
    grammar_weight: float | None = _option(Number(1e-9, 1 - 1e-9), "The grammar's own share of a mixture.")
    sample: int | None = _option(_whole(1, 1e7), "Count this many generated sentences, not exact expectations.")
    max_words: int | None = _option(_whole(1, 1000), "The length limit of generated sentences.")
    seed: int | None = _option(_whole(0, 2**32), "The seed for generating sentences.")
    garbage_ratio: float | None = _option(Number(1e-6, 1e9), "Add a copy with GARB interleaved, at this ratio to 1.")
    garbage_probability: float | None = _option(Number(1e-9, 0.5), "Choose that ratio to give GARB this share.")
    garbage_at: str | None = _option(Choice(("words", "phrases")), "Interleave GARB between all words, or phrases.")
    by_state: bool | None = _option(Flag(), "Adapt the model to each dialogue state of the text; by default, for auto.")
    first: int | None = _option(_whole(1), "Train on only this many sentences, from the start of the text.")
    two_pass: bool | None = _option(Flag(), "Search with a bigram, and rescore the best with the whole model.")
    rescore: int | None = _option(_whole(2, 1000), "How many hypotheses the second pass takes; 25 by default.")

    def updated(self, changes: Mapping[str, Any], place: Place | None = None) -> "Options":
        """Return a copy with ``changes``, after checking each. A value of None changes nothing."""
        changes = checked(Options, changes, "option", place)
        if "smoothing" in changes:
            try:
                changes["smoothing"] = Smoothing(changes["smoothing"]).method
            except K2garbError as error:
                raise K2garbError(error.cause, place, error.remedy) from None
        return replace(self, **changes)

    def given(self) -> dict[str, Any]:
        """Return the choices that have been made."""
        return {name: value for name, value in vars(self).items() if value is not None}
