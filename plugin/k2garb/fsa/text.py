"""The text form of an automaton, as OpenFst's ``fstprint`` and k2's ``to_str`` write it."""

from collections.abc import Sequence

import numpy as np

from k2garb.errors import K2garbError, Place
from k2garb.fsa.fsa import Fsa

_LINES = "Write arcs as: from to word word cost, and final states as: state cost"
_K2_FINAL = "-1"


def parse_fsa(text: str, place: Place) -> Fsa:
    """Read lines of arcs and final states. The first line's state starts, and labels are all ids or all words."""
    rows = [(number, fields) for number, line in enumerate(text.split("\n"), 1) if (fields := line.split())]
    arcs = [fields for _, fields in rows if len(fields) > 2]
    sign = -1 if any(fields[2] == _K2_FINAL for fields in arcs) else 1  # k2's weights are scores.
    width = 4 if _has_outputs(arcs) else 3
    states: dict[int, int] = {}
    src, dst, costs, finals = [], [], [], {}
    for number, fields in rows:
        try:
            named, weight = _states_and_weight(fields, width)
        except ValueError:
            raise K2garbError("This is neither an arc nor a final state", Place(place.path, number), _LINES) from None
        ends = [states.setdefault(state, len(states)) for state in named]
        if len(ends) == 2:
            src.append(ends[0])
            dst.append(ends[1])
            costs.append(sign * weight)
        else:
            finals[ends[0]] = sign * weight
    final = np.full(max(1, len(states)), np.inf)
    final[list(finals)] = list(finals.values())
    ids, symbols = _numbered([fields[column] for column in (2, width - 1) for fields in arcs])
    return Fsa.from_arrays(src, dst, ids[: len(arcs)], costs, final, symbols, ids[len(arcs) :])


def _has_outputs(arcs: Sequence[Sequence[str]]) -> bool:
    """Four fields are an acceptor's label and weight, unless the last is a label too."""
    widths = set(map(len, arcs))
    if 5 in widths or any(len(fields) == 4 and fields[3][0].isalpha() and fields[3] != "Infinity" for fields in arcs):
        return True
    return 3 not in widths and 2 * sum(fields[2] == fields[3] for fields in arcs) >= len(arcs)


def _states_and_weight(fields: Sequence[str], width: int) -> tuple[list[int], float]:
    """Read an arc, whose weight follows ``width`` fields, or a final state."""
    num_states, width = (2, width) if len(fields) > 2 else (1, 1)
    if len(fields) not in (width, width + 1):
        raise ValueError
    return list(map(int, fields[:num_states])), float(fields[width]) if len(fields) > width else 0.0


def _numbered(labels: Sequence[str]) -> tuple[list[int], list[str]]:
    """Return each label's id, and the symbols if the labels are not ids themselves."""
    ids = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    if all(label == _K2_FINAL or (label.isdecimal() and len(label) < 10) for label in ids):
        return [max(0, int(label)) for label in labels], []
    return [ids[label] for label in labels], list(ids)
