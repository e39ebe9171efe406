"""Showing users' text on a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Return text in which control codes, which a terminal would obey, are written as JSON's escapes.

    >>> print(printable("a\x1b[2Jb"))
    a\u001b[2Jb
    """
    return _CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text)
