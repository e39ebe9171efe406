"""How a language other than English writes what is said: the section ``[writing]`` of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from k2garb.locales.table import read_table


@dataclass(frozen=True, eq=False)
class Writing:
    """docs/locales.md explains each field. In a string of readings, ``|`` parts them and the first is the usual one."""

    pauses: Sequence[str] = ()
    letters: Mapping[str, str] = field(default_factory=dict)
    own_letters: str = ""
    elisions: Sequence[str] = ()
    compound_joints: Sequence[str] = ()
    group_mark: str = ""
    ordinal_marks: Sequence[str] = ()
    clock: str = "{hour} {minute}"
    full_hour: str = "{hour}"
    clock_word: str = ""
    symbols: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)


@cache
def find_writing(language: str) -> Writing:
    return Writing(**read_table(language).get("writing", {}))
