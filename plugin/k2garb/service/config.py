"""What a client may set, read from its JSON and held to the limits."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from k2garb.audio.samples import MAX_CHANNELS
from k2garb.config.schema import Choice, Flag, Name, Number, checked, described, schema
from k2garb.errors import K2garbError
from k2garb.grammar import ListEntry, context_lists, list_entries
from k2garb.live.defaults import COMPLETE_PAUSE, LONGEST, PAUSE
from k2garb.service.audio import ENCODINGS
from k2garb.service.limits import Limits, Refusal

_SECONDS = Number(0.1, 10)
_MISSPELT = 0.8  # difflib's ratio.


@dataclass(frozen=True)
class StreamOptions:
    """What is fixed by a stream's first audio. The names that vosk-server has keep its defaults."""

    sample_rate: float = described(8000, Number(4000, 192000), "Hertz.")
    channels: int = described(1, Number(1, MAX_CHANNELS, whole=True), "They are mixed down.")
    encoding: str = described("pcm16", Choice(tuple(ENCODINGS)), "Of the samples.")
    words: bool = described(True, Flag(), "Give each word's times and confidence.")
    max_alternatives: int = described(0, Number(0, 100, whole=True), "Length of the n-best list.")
    partials: bool = described(False, Flag(), "Give partial results while someone speaks, and not only at pauses.")
    pause: float = described(PAUSE, _SECONDS, "Seconds without speech that end a turn.")
    complete_pause: float = described(COMPLETE_PAUSE, _SECONDS, "The same, once the grammar cannot go on.")
    no_input: float = described(0.0, Number(0, 3600), "Report so many seconds without speech; 0 never does.")
    longest: float = described(LONGEST, Number(1, LONGEST), "Cut a turn after so many seconds.")

    def updated(self, config: Mapping[str, Any]) -> "StreamOptions":
        """Return a copy with those of a client's settings that belong here. A flag may be 0 or 1."""
        fields = schema(StreamOptions)
        own = {name: value for name, value in config.items() if name in fields}
        flags = {name: bool(value) for name, value in own.items() if value in (0, 1) and _is_flag(name)}
        return replace(self, **checked(StreamOptions, own | flags, "setting"))


def _is_flag(name: str) -> bool:
    return isinstance(schema(StreamOptions)[name].kind, Flag)


@dataclass(frozen=True)
class TurnOptions:
    """What a client may change for each turn.

    :param context: the caller's, for hassil, in the form of lists.
    :param phrase_list: if there is one, it stands in place of the service's language.
    """

    state: str | None = described(None, Name(), "The dialogue state.")
    lists: Mapping[str, Sequence[ListEntry]] = field(default_factory=dict)
    context: Mapping[str, Sequence[ListEntry]] = field(default_factory=dict)
    phrase_list: Sequence[str] = ()

    def updated(self, config: Mapping[str, Any], limits: Limits) -> "TurnOptions":
        """Return a copy with those of a client's settings that belong here. Null clears one."""
        changes: dict[str, Any] = {}
        if "state" in config:
            changes["state"] = checked(TurnOptions, {"state": config["state"]}, "setting").get("state")
        if "lists" in config:
            lists = as_object(config["lists"], "lists")
            changes["lists"] = {name: list_entries(entries, name) for name, entries in lists.items()}
        if "context" in config:
            changes["context"] = context_lists(as_object(config["context"], "context"))
        if "phrase_list" in config:
            changes["phrase_list"] = _phrases(config["phrase_list"])
        options = replace(self, **changes)
        if options.phrase_list and (options.state or options.all_lists):
            raise K2garbError("A phrase list has no states or lists", remedy="Set phrase_list or the others to null")
        if len(options.all_lists) > limits.lists:
            raise Refusal("too-large", f"There are over {limits.lists} lists and keys of context", "Send fewer")
        names = [entry.name for entries in options.all_lists.values() for entry in entries]
        _check_size([*names, *options.phrase_list], limits)
        return options

    @property
    def all_lists(self) -> dict[str, Sequence[ListEntry]]:
        return {**self.context, **self.lists}


def check_keys(config: Mapping[str, Any]) -> None:
    """Refuse a model's path, and a key that is nearly one of ours. Like vosk-server, pass over any other."""
    if config.get("model") is not None:
        raise K2garbError("A client cannot choose the model", remedy="Leave out model")
    known = [*StreamOptions.__dataclass_fields__, *TurnOptions.__dataclass_fields__, "gestures"]
    for key in config:
        if key not in known and (near := get_close_matches(key[:40].strip().casefold(), known, 1, _MISSPELT)):
            raise K2garbError(f"There is no setting {key!r:.40}", remedy=f"Perhaps you mean {near[0]!r}")


def read_message(text: str, limits: Limits) -> dict[str, Any]:
    """Return the JSON object in a text message."""
    try:
        return checked_object(json.loads(text), limits)
    except (ValueError, RecursionError) as error:
        remedy = 'Send audio in binary messages, and otherwise an object such as {"eof": 1}'
        raise K2garbError("The text message is not valid JSON", remedy=remedy) from error


def checked_object(data: object, limits: Limits) -> dict[str, Any]:
    """Return a client's JSON object, once it is known that any part of it can be sent back."""
    level = [data]
    for _ in range(limits.nesting):
        level = [member for each in level for member in _members(each)]
    if level:
        raise Refusal("too-large", f"The message is nested over {limits.nesting} deep", "Flatten it")
    try:
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise K2garbError("The message holds NaN, infinity or half a surrogate pair", remedy="Leave it out") from error
    return as_object(data, "The message")


def as_object(value: object, name: str) -> dict[str, Any]:
    """Return a JSON object; an empty one for null."""
    if not isinstance(value, dict | None):
        raise K2garbError(f"{name} cannot be {value!r:.40}", remedy="Give a JSON object")
    return value or {}


def _members(value: object) -> Iterable[object]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _phrases(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    if not (isinstance(value, list) and all(isinstance(phrase, str) for phrase in value)):
        raise K2garbError(f"phrase_list cannot be {value!r:.40}", remedy='Write it like ["yes", "no thanks"]')
    return tuple(value)


def _check_size(names: Sequence[str], limits: Limits) -> None:
    lengths = [len(name) for name in names]
    if len(names) > limits.names or sum(lengths) > limits.characters:
        cause = f"The lists hold {len(names):,} names of {sum(lengths):,} characters"
        most = f"Send at most {limits.names:,} of {limits.characters:,}, and build longer lists into the language"
        raise Refusal("too-large", cause, most)
    if max(lengths, default=0) > limits.name:
        raise Refusal("too-large", f"A name or phrase has over {limits.name} characters", "Shorten it")
