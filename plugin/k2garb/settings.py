"""Every weight, penalty and switch of decoding, by the stage that reads it. Costs are in natural-log units.

The defaults here are those of a strict grammar; ``k2garb.language.defaults`` has the other kinds' changes to them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from k2garb.config.schema import OTHERS, Choice, ChoiceByIntent, Flag, Name, Number, Phrases, checked, described, schema
from k2garb.errors import K2garbError, Place

_COST = Number()
_SIGNED = Number(low=-1e6)
_HARMLESS = "harmless"


@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """What is compiled into the decoding graph. A change to any of these needs a new one."""

    garbage: bool = described(True, Flag(), "Allow garbage at every word boundary.")
    garbage_model: str = described("best", Name(), "The garbage model: best, star, or an installed one.")
    garbage_entry: float = described(8.0, _COST, "Cost of starting a stretch of garbage.")
    garbage_penalty: float | None = described(
        None, _COST, "Cost of a frame of garbage; by default the garbage model's own."
    )
    inner_garbage_entry: float = described(6.0, _COST, "Further cost of starting garbage inside a command.")
    multiple_commands: bool = described(True, Flag(), "With garbage, let a turn hold several commands.")
    command_penalty: float = described(2.0, _COST, "Cost of each command in a turn, with garbage.")
    lm_scale: float = described(1.0, _COST, "Weight of the language's costs against the acoustic ones.")
    word_bonus: float = described(0.0, _SIGNED, "Reward for each word.")
    blank_penalty: float = described(3.0, _SIGNED, "Cost of a blank frame, since models drop more than they add.")
    separator_penalty: float = described(4.0, _COST, "Cost of running two words together, for a character model.")


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """How a graph is searched."""

    nbest: int = described(1, Number(1, 1000, whole=True), "Length of the n-best list.")
    search_beam: float = described(30.0, Number(low=1), "Paths that cost this much more than the best are dropped.")
    max_active_states: int = described(10000, Number(100, 1e9, whole=True), "About the most paths kept at a frame.")
    blank_skip: float = described(1e-3, Number(high=0.5), "Runs of frames this close to certainly blank count as one.")


@dataclass(frozen=True, kw_only=True)
class DecisionSettings:
    """Which of the commands that the search found are accepted."""

    reject: bool = described(True, Flag(), "Reject doubtful commands, and those whose meaning garbage may change.")
    threshold: float = described(0.6, Number(high=1), "Least confidence of an accepted command.")
    parser_threshold: float = described(
        0.85, Number(high=1), "Least probability of the meaning of an accepted sentence outside the grammar."
    )
    extra_words: str | Mapping[str, str] = described(
        _HARMLESS,
        ChoiceByIntent(Choice((_HARMLESS, "none", "any"))),
        "The other words that a command's phrase may hold: harmless, none or any.",
        hashed=False,
    )
    harmless_words: tuple[str, ...] = described((), Phrases(), "A further harmless phrase, such as a wake word.")
    phrase_pause: float = described(
        0.6, Number(high=60), "A longer silence, in seconds, parts side talk from a command."
    )
    confidence_scale: float = described(
        1.0, Number(0.01, 100), "Multiplies the logit of a command's or slot's confidence."
    )
    confidence_shift: float = described(0.0, Number(-100, 100), "Is then added to that logit.")

    def extra_words_for(self, intent: str | None) -> str:
        """Return ``harmless``, ``none`` or ``any``."""
        by_intent = _by_intent(self.extra_words)
        return by_intent.get(intent or OTHERS) or by_intent.get(OTHERS, _HARMLESS)


@dataclass(frozen=True, kw_only=True)
class Settings(DecisionSettings, SearchSettings, GraphSettings):
    """A stored language holds one; ``decode`` has an option, and ``Recognizer`` a keyword, for each field."""

    def __post_init__(self) -> None:
        for name, field in schema(Settings).items():
            if getattr(self, name) is None and field.default is not None:
                raise K2garbError(f"{name} cannot be None", remedy=f"Give {field.kind.wanted}")
        vars(self).update(checked(Settings, vars(self), "setting"))

    @property
    def graph(self) -> GraphSettings:
        """The part that a compiled graph depends on: settings with equal parts can share a graph."""
        return GraphSettings(**{name: getattr(self, name) for name in schema(GraphSettings)})

    def updated(self, changes: Mapping[str, Any], place: Place | None = None) -> "Settings":
        """Return a copy with ``changes``, after checking them.

        A value of None changes nothing, and a mapping for ``extra_words`` changes only the intents that it covers.
        """
        changes = checked(Settings, changes, "setting", place)
        if isinstance(by_intent := changes.get("extra_words"), dict) and OTHERS not in by_intent:
            changes["extra_words"] = {**_by_intent(self.extra_words), **by_intent}
        return replace(self, **changes) if changes else self

    def changes(self) -> dict[str, Any]:
        """Return the fields that differ from the defaults."""
        return {name: value for name, value in vars(self).items() if value != schema(Settings)[name].default}


def _by_intent(extra_words: str | Mapping[str, str]) -> Mapping[str, str]:
    return {OTHERS: extra_words} if isinstance(extra_words, str) else extra_words
