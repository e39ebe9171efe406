"""Which slots are roles of the same kind of value, as an origin and a destination are."""

from collections.abc import Callable, Hashable, Mapping, Set
from itertools import combinations

_ALIKE_SHARE = 0.3
_FEWEST_SHARED = 2


def slot_kinds(values: Mapping[str, Set[Hashable]]) -> dict[str, str]:
    """Return a name for each slot's kind, given the different values that have filled it."""
    return groups_of(values, _are_alike)


def groups_of(
    sets: Mapping[str, Set[Hashable]], are_linked: Callable[[Set[Hashable], Set[Hashable]], bool]
) -> dict[str, str]:
    """Give each name the first name of its connected group."""
    first = {name: name for name in sets}
    for one, other in combinations(sets, 2):
        if first[one] != first[other] and are_linked(sets[one], sets[other]):
            old, new = sorted((first[one], first[other]), reverse=True)
            first = {name: new if group == old else group for name, group in first.items()}
    return first


def _are_alike(one: Set[Hashable], other: Set[Hashable]) -> bool:
    return len(one & other) >= max(_FEWEST_SHARED, _ALIKE_SHARE * min(len(one), len(other)))
