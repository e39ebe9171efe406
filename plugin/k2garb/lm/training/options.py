"""The choices that a user can make about a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.lm.training.merging import CANDIDATES
from k2garb.lm.training.smoothing import Smoothing

MAX_ORDER = 20


def _option(kind: Any, about: str, low: float = 0, high: float = 1e9) -> Any:
    """``kind`` is a type, or a tuple of names."""
    return field(default=None, metadata={"kind": kind, "about": about, "low": low, "high": high})


@dataclass(frozen=True)
class Options:
    """Each field is an option of ``build`` and a key of its configuration. None leaves the choice open."""

    lm: str | None = _option(
        ("auto", "grammar", "ngram"),
        "A mixture chosen by cross-validation (the default), the strict grammar, or one n-gram.",
    )
    order: int | None = _option(int, "The n-gram's order.", 1, MAX_ORDER)
    smoothing: str | None = _option(str, "kneser-ney (kn), witten-bell (wb), katz (gt) or absolute.")
    discount: float | None = _option(float, "A fixed discount for absolute or kneser-ney.", 1e-6, 1 - 1e-6)
    floor: float | None = _option(float, "The least probability of any word after any history.", 0, 1)
    merge: str | None = _option(tuple(CANDIDATES), "How the grammar's n-grams join the text's.")
    balance: float | None = _option(
        float, "The balance factor of '--merge ngrams'; otherwise the grammar's weight in sentences.", 1e-6
    )
    grammar_weight: float | None = _option(float, "The grammar's own share of a mixture.", 1e-9, 1 - 1e-9)
    sample: int | None = _option(int, "Count this many generated sentences, not exact expectations.", 1, 1e7)
    max_words: int | None = _option(int, "The length limit of generated sentences.", 1, 1000)
    seed: int | None = _option(int, "The seed for generating sentences.", 0, 2**32)
    garbage_ratio: float | None = _option(float, "Add a copy with GARB interleaved, at this ratio to 1.", 1e-6)
    garbage_probability: float | None = _option(float, "Choose that ratio to give GARB this share.", 1e-9, 0.5)
    garbage_at: str | None = _option(("words", "phrases"), "Interleave GARB between all words, or phrases.")
    by_state: bool | None = _option(bool, "Adapt the model to each dialogue state of the text; by default, for auto.")
    first: int | None = _option(int, "Train on only this many sentences, from the start of the text.", 1)
    two_pass: bool | None = _option(bool, "Search with a bigram, and rescore the best with the whole model.")
    rescore: int | None = _option(int, "How many hypotheses the second pass takes; 25 by default.", 2, 1000)

    def updated(self, changes: Mapping[str, Any], place: Place | None = None) -> "Options":
        """Return a copy with ``changes``, after checking each. A value of None changes nothing."""
        known = {option.name: option.metadata for option in fields(self)}
        changes = {name: value for name, value in changes.items() if value is not None}
        for name, value in changes.items():
            if name not in known:
                raise K2garbError(f"There is no option {name!r}", place, f"Use one of: {', '.join(known)}")
            if wanted := _unmet(value, **known[name]):
                raise K2garbError(f"{name} cannot be {value!r}", place, f"Give {wanted}")
        if "smoothing" in changes:
            try:
                changes["smoothing"] = Smoothing(changes["smoothing"]).method
            except K2garbError as error:
                raise K2garbError(error.cause, place, error.remedy) from None
        return replace(self, **changes)

    def given(self) -> dict[str, Any]:
        """Return the choices that have been made."""
        return {name: value for name, value in vars(self).items() if value is not None}


def _unmet(value: Any, kind: Any, about: str, low: float, high: float) -> str | None:
    if isinstance(kind, tuple):
        return None if value in kind else f"one of: {', '.join(kind)}"
    if kind in (bool, str):
        return None if isinstance(value, kind) else "true or false" if kind is bool else "a name"
    if isinstance(value, int | kind) and not isinstance(value, bool) and low <= value <= high:
        return None
    return f"a {'whole ' if kind is int else ''}number from {low:g} to {high:g}"
