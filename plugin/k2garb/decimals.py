"""Numbers written in digits, as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from k2garb.errors import K2garbError, Place

_PLAIN = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<group>[.,'’\s])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # Its mark may be decimal, or part the thousands.
_LONGEST = 400


def is_number(text: str) -> bool:
    """Return whether the text is a number in digits, even an ambiguous one."""
    text = _tidy(text)
    return len(text) <= _LONGEST and bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def read_number(text: str, place: Place | None = None, what: str = "number", mark: str | None = None) -> float:
    """Return a finite number, which may have a decimal point or comma, an exponent, and marks between thousands.

    :param what: what an error calls the number.
    :param mark: the file's decimal mark, if :func:`decimal_mark` knows it. Unless that is a comma, ``1,234`` is
        refused; if it is, ``1.234`` is.

    >>> read_number("2,5"), read_number("1.234"), read_number("1,234.5"), read_number("1,234", mark=",")
    (2.5, 1.234, 1234.5, 1.234)
    """
    digits = _tidy(text)
    if not is_number(digits):
        raise K2garbError(f"The {what} is {text!r:.40}", place, "Write a number in digits, such as 2.5")
    if _EITHER.fullmatch(digits):
        if (mark or ".") not in digits:
            raise ambiguous_number(digits, place, what)
    elif grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped["group"], "")
    if not math.isfinite(number := float(digits.replace(",", "."))):
        raise K2garbError(f"The {what} {text:.40} is too large", place, "Write a smaller one")
    return number


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark of a column of numbers, or None if they show neither mark or both.

    >>> decimal_mark(["1,234", "0,5"]), decimal_mark(["1,234", "7"])
    (',', None)
    """
    marks = set()
    for text in map(_tidy, texts):
        if is_number(text) and not is_ambiguous(text):
            grouped = _GROUPED.fullmatch(text)
            marks |= {".", ","} & set(text.replace(grouped["group"], "") if grouped else text)
    return marks.pop() if len(marks) == 1 else None


def is_ambiguous(text: str) -> bool:
    """Return whether a number's one mark could be decimal or could part the thousands, as in ``1,234``."""
    return bool(_EITHER.fullmatch(_tidy(text)))


def ambiguous_number(text: str, place: Place | None, what: str) -> K2garbError:
    whole = re.sub("[.,]", "", _tidy(text))
    remedy = "Use a decimal point throughout, and no mark between thousands"
    return K2garbError(f"The {what} {text} may be {whole} or {int(whole) / 1000}", place, remedy)


def _tidy(text: str) -> str:
    return text.strip().replace("−", "-")
