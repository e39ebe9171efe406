"""The one error that bad input raises, and the place in a file that it points to."""

import re
from typing import NamedTuple


class Place(NamedTuple):
    """A file and, where known, a line and column counted from 1."""

    path: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class K2garbError(Exception):
    """Something that the user can put right. The command line prints it without a traceback.

    :param cause: what is wrong, as a sentence without its full stop.
    :param place: where it is wrong.
    :param remedy: what to do about it, as a sentence without its full stop.
    """

    def __init__(self, cause: str, place: Place | None = None, remedy: str | None = None) -> None:
        super().__init__(cause, place, remedy)
        self.cause = cause
        self.place = place
        self.remedy = remedy

    def placed(self, place: Place | None) -> "K2garbError":
        """Return this error if it has a place, and otherwise a copy at ``place``."""
        return self if self.place else K2garbError(self.cause, place, self.remedy)

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        remedy = f" {self.remedy}." if self.remedy else ""
        return f"{where}{self.cause}.{remedy}"


def with_id(id: str, message: str) -> str:
    """Put an input's id before a message, unless the message's place is that id, perhaps with its folder."""
    return message if re.match(rf"(?:.*[/\\])?{re.escape(id)}: ", message) else f"{id}: {message}"
