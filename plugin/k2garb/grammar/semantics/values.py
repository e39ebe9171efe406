"""The values of SISR scripts, with exact arithmetic and bounded size."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

MAX_VALUE = 10_000
"""The longest string, the largest number in bits and the most properties that a script may make."""


class Scope:
    """The variables of one use of a rule. ``said`` gives the words of a rule by name, or of this one."""

    __slots__ = ("latest", "rules", "said", "seen", "variables")

    def __init__(self, said: Callable[[str | None], str]) -> None:
        self.variables: dict[str, Any] = {}
        self.rules: dict[str, Any] = {}
        self.latest: str | None = None
        self.seen = 0  # How many uses of other rules are in ``rules``.
        self.said = said


def plain(value: Any) -> Any:
    """Return a script's value as JSON. Arithmetic is exact until here, so 2 + 30 * 0.01 is 2.3."""
    if type(value) is Fraction:  # isinstance is slow for the numeric tower.
        return int(value) if value.denominator == 1 or abs(value) > 1e300 else float(value)
    if isinstance(value, dict):
        return {name: plain(inner) for name, inner in value.items() if inner is not None}
    return [plain(inner) for inner in value] if isinstance(value, list) else value


def bounded_copy(value: Any, room: list[int], depth: int) -> Any:
    if not isinstance(value, dict):
        return value
    room[0] -= len(value)
    if room[0] < 0 or depth > 50:
        return None
    return {name: bounded_copy(inner, room, depth + 1) for name, inner in value.items()}


def to_text(value: Any) -> str:
    if value is None or isinstance(value, dict):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(plain(value))


def to_number(value: Any) -> Fraction | None:
    if isinstance(value, str):
        return Fraction(value) if re.fullmatch(r"\s*[-+]?[0-9]{1,99}(\.[0-9]{1,99})?\s*", value) else None
    return Fraction(0) if value is None or isinstance(value, (dict, list)) else Fraction(value)


def calculate(sign: str, left: Any, right: Any) -> Any:
    """Apply an operator. A value that was never set counts as "" or 0, and a senseless result is None."""
    if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
        return (to_text(left) + to_text(right))[:MAX_VALUE]
    left, right = to_number(left), to_number(right)
    if left is None or right is None or (sign == "/" and not right):
        return None
    result = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[sign](left, right)
    return result if max(abs(result.numerator), result.denominator).bit_length() < MAX_VALUE else None


def member(value: Any, path: tuple[str, ...]) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value
