"""Every weight, penalty and switch of decoding. Costs are in natural-log units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from k2garb.errors import K2garbError, Place


def _setting(default: Any, about: str, low: float = 0.0, high: float = 1e6) -> Any:
    return field(default=default, metadata={"about": about, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    """A stored language holds one; ``decode`` has an option, and ``Recognizer`` a keyword, for each field."""

    garbage: bool = _setting(True, "Allow garbage at every word boundary.")
    garbage_model: str = _setting("best", "The garbage model: best, star, or an installed one.")
    garbage_entry: float = _setting(8.0, "Cost of starting a stretch of garbage.")
    garbage_penalty: float | None = _setting(None, "Cost of a frame of garbage; by default the garbage model's own.")
    inner_garbage_entry: float = _setting(6.0, "Further cost of starting garbage inside a command.")
    multiple_commands: bool = _setting(True, "With garbage, let a turn hold several commands.")
    command_penalty: float = _setting(2.0, "Cost of each command in a turn, with garbage.")
    lm_scale: float = _setting(1.0, "Weight of the language's costs against the acoustic ones.")
    word_bonus: float = _setting(0.0, "Reward for each word.", low=-1e6)
    blank_penalty: float = _setting(3.0, "Cost of a blank frame, since models drop more than they add.", low=-1e6)
    separator_penalty: float = _setting(4.0, "Cost of running two words together, for a character model.")
    reject: bool = _setting(True, "Reject doubtful commands, and those whose meaning garbage may change.")
    threshold: float = _setting(0.5, "Least confidence of an accepted command.", high=1.0)
    nbest: int = _setting(1, "Length of the n-best list.", low=1, high=1000)
    search_beam: float = _setting(30.0, "Paths that cost this much more than the best are dropped.", low=1.0)
    max_active_states: int = _setting(10000, "About the most paths kept at a frame.", low=100, high=1e9)
    blank_skip: float = _setting(1e-3, "Runs of frames this close to certainly blank count as one.", high=0.5)

    def updated(self, changes: Mapping[str, Any], place: Place | None = None) -> "Settings":
        """Return a copy with ``changes``, after checking them. A value of None changes nothing."""
        known = {setting.name: setting for setting in fields(self)}
        changes = {name: value for name, value in changes.items() if value is not None}
        for name, value in changes.items():
            if name not in known:
                raise K2garbError(f"There is no setting {name!r}", place, f"Use one of: {', '.join(known)}")
            kind, low, high = setting_type(name), known[name].metadata["low"], known[name].metadata["high"]
            if kind in (bool, str):
                valid, wanted = isinstance(value, kind), "true or false" if kind is bool else "a name"
            else:
                valid = (
                    isinstance(value, int if kind is int else int | float)
                    and math.isfinite(value)
                    and low <= value <= high
                )
                wanted = f"a {'whole ' if kind is int else ''}number from {low:g} to {high:g}"
            if not valid:
                raise K2garbError(f"{name} cannot be {value!r}", place, f"Give {wanted}")
        return replace(self, **changes)

    def changes(self) -> dict[str, Any]:
        """Return the fields that differ from the defaults."""
        return {s.name: getattr(self, s.name) for s in fields(self) if getattr(self, s.name) != s.default}


def setting_type(name: str) -> type:
    """Return ``bool``, ``int``, ``float`` or ``str``."""
    default = getattr(Settings, name)
    return float if default is None else type(default)
