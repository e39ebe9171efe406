"""Everything that is wrong with a corpus, each with its row."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from difflib import get_close_matches
from functools import cache

from k2garb.corpus.turns import ROUNDING, Corpus, Turn, duplicate, row_name
from k2garb.errors import K2garbError
from k2garb.result import Seconds

_SLACK: Seconds = 0.002  # Lhotse rounds times to samples, and people to milliseconds.


def find_problems(
    corpus: Corpus, states: Collection[str] | None = None, allow_overlap: bool = False
) -> list[K2garbError]:
    """Return the problems in order of their rows.

    :param states: the dialogue states that exist; with None, states are only compared with each other.
    :param allow_overlap: let turns share a stretch of one channel.
    """
    turns = corpus.turns
    found = [*corpus.problems, *_missing_files(turns), *_duplicates(turns, _id), *_duplicates(turns, _position)]
    found += [K2garbError(cause, turn.place, remedy) for turn in turns for cause, remedy in _out_of_range(turn)]
    found += () if allow_overlap else _overlaps(turns)
    found += _respelt_states(turns) if states is None else _unknown_states(turns, states)
    return sorted(found, key=lambda error: (error.place.path, error.place.line or 0) if error.place else ("", 0))


def refuse(problems: list[K2garbError], outcome: str) -> None:
    """Raise one error that lists the problems, if there are any."""
    if problems:
        count = f"{len(problems):,} problem{'s' * (len(problems) > 1)}"
        raise K2garbError("\n".join([f"The corpus has {count}:", *map(str, problems), outcome]))


def _missing_files(turns: list[Turn]) -> Iterator[K2garbError]:
    exists = cache(os.path.isfile)
    for turn in turns:
        for source in turn.recording["sources"] if turn.recording else ():
            if source.get("type") == "file" and not exists(source["source"]):
                yield K2garbError(f"There is no audio file {source['source']}", turn.place, "Put it back there")


def _id(turn: Turn) -> tuple[Hashable, str] | None:
    return turn.get("id"), f"id {turn.get('id')!r}"


def _position(turn: Turn) -> tuple[Hashable, str] | None:
    if turn.get("dialogue") is None or turn.get("turn") is None:
        return None
    what = f"turn {turn.get('turn')} of the dialogue {turn.get('dialogue')!r}"
    return (what, str(turn.get("speaker")), str(turn.get("database"))), what


def _duplicates(turns: list[Turn], identify: Callable[[Turn], tuple[Hashable, str] | None]) -> Iterator[K2garbError]:
    first: dict[Hashable, Turn] = {}
    for turn in turns:
        if (named := identify(turn)) and (earlier := first.setdefault(named[0], turn)) is not turn:
            yield duplicate(named[1], turn.place, earlier.place)


def _out_of_range(turn: Turn) -> Iterator[tuple[str, str]]:
    length = turn.recording["duration"] if turn.recording else None
    in_seconds = "Give times in seconds from the start of the audio file"
    if length == 0:
        yield "The audio file is empty", "Record it again, or remove the row"
        return
    if turn.start < -_SLACK:
        yield f"The start, {turn.start:g} s, is out of range: it is negative", in_seconds
    if length and max(turn.start + 2 * _SLACK, turn.end) > length + _SLACK:
        which, time = ("end", turn.end) if turn.end > turn.start else ("start", turn.start)
        yield f"The {which}, {time:g} s, is out of range: the audio lasts {length:g} s", in_seconds
    elif not turn.end > turn.start:
        yield f"The end, {turn.end:g} s, is out of range: it is not after the start, {turn.start:g} s", in_seconds
    if turn.recording and (channels := turn.recording.get("channel_ids")) and not set(turn.channels) <= set(channels):
        yield f"The audio has no channel {max(turn.channels)}", "Count channels from 0"
    for gesture in (each.shifted(turn.start) for each in turn.gestures if turn.end > turn.start):
        outside = gesture.start > turn.end + _SLACK or gesture.end < turn.start - _SLACK
        if outside or (length and turn.is_in_place and (gesture.start < -_SLACK or gesture.end > length + ROUNDING)):
            limit = f"turn is from {turn.start:g} to {turn.end:g}" if outside else f"audio lasts {length:g}"
            yield f"The gesture from {gesture.start:g} to {gesture.end:g} s is out of range: the {limit} s", in_seconds


def _overlaps(turns: list[Turn]) -> Iterator[K2garbError]:
    latest: dict[tuple[str, int], Turn] = {}
    for turn in sorted((each for each in turns if each.is_in_place and each.end > each.start), key=lambda t: t.start):
        clash = None
        for key in ((turn.get("recording_id"), channel) for channel in turn.channels):
            earlier = latest.setdefault(key, turn)
            if earlier is not turn and earlier.end > turn.start + _SLACK:
                clash = earlier
            if turn.end > earlier.end:
                latest[key] = turn
        if clash:
            cause = (
                f"The turn from {turn.start:g} to {turn.end:g} s overlaps that of {row_name(clash.place, turn.place)}, "
                f"from {clash.start:g} to {clash.end:g} s"
            )
            yield K2garbError(cause, turn.place, "Correct the times or, if people spoke at once, give --allow-overlap")


def _respelt_states(turns: list[Turn]) -> Iterator[K2garbError]:
    """Find states that differ from a commoner one only in case or punctuation."""
    states = [(turn, str(turn.get("state"))) for turn in turns if turn.get("state") is not None]
    usual: dict[str, str] = {}
    commonest_first = Counter(state for _, state in states).most_common()
    meant = {
        state: usual.setdefault(re.sub(r"[\s._-]+", " ", state.casefold()).strip(), state)
        for state, _ in commonest_first
    }
    for turn, state in states:
        if meant[state] != state:
            yield K2garbError(f"The state {state!r} is elsewhere {meant[state]!r}", turn.place, "Spell it one way")


def _unknown_states(turns: list[Turn], states: Collection[str]) -> Iterator[K2garbError]:
    known = {name.removesuffix("+pen") for name in states} | set(states)

    @cache
    def remedy(state: str) -> str:
        near = get_close_matches(state, known, 3, 0)
        return f"The closest are {', '.join(near)}" if near else "The language has no states"

    for turn in turns:
        if turn.get("state") is not None and (state := str(turn.get("state"))) not in known:
            yield K2garbError(f"Unknown state {state!r}", turn.place, remedy(state))
