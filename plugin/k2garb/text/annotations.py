"""What people write around the lines of a list, and would otherwise become words to say."""

import re
from collections.abc import Sequence
from itertools import pairwise

from k2garb.errors import K2garbError, Place

_NUMBERED = re.compile(r"\s*(\d{1,6})[.)]\s+\S")
_TRAILING_COMMENT = re.compile(r"\s(?:#|//)\s+[^\s\d]")


def refuse_annotations(lines: Sequence[tuple[str, Place]]) -> None:
    """Refuse lines that are numbered in order, or that end in a comment. A line that starts with a quote is left."""
    numbers = [int(found[1]) if (found := _NUMBERED.match(line)) else -1 for line, _ in lines]
    if len(lines) > 1 and numbers[0] == 1 and all(later == earlier + 1 for earlier, later in pairwise(numbers)):
        remedy = "Remove the numbers, or put each line in quotes if they are said"
        raise K2garbError("The numbers could count the lines, or be words to say", lines[0][1], remedy)
    for line, place in lines:
        if _TRAILING_COMMENT.search(line) and not line.lstrip().startswith('"'):
            remedy = "Put a comment on a line of its own, or the line in quotes if all of it is said"
            raise K2garbError("The end of the line could be a comment, or words to say", place, remedy)
