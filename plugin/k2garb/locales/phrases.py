"""A set of phrases, and finding them among words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

Phrase = tuple[str, ...]

_INNERMOST_GROUP = re.compile(r"\(([^][()]*)\)|\[([^][()]*)]")


class Phrases:
    """An immutable set of phrases. ``"please" in phrases`` asks for a phrase of one word."""

    def __init__(self, phrases: Iterable[Sequence[str]] = ()) -> None:
        self._phrases = frozenset(tuple(phrase) for phrase in phrases if phrase)
        self.longest = max(map(len, self._phrases), default=0)

    @classmethod
    def from_patterns(cls, patterns: Iterable[str]) -> "Phrases":
        """Read entries in which ``(a|b)`` is a choice and ``[a]`` is optional."""
        return cls(text.split() for pattern in patterns for text in _expanded(pattern))

    def __contains__(self, words: str | Sequence[str]) -> bool:
        return ((words,) if isinstance(words, str) else tuple(words)) in self._phrases

    def __iter__(self) -> Iterator[Phrase]:
        return iter(self._phrases)

    def __len__(self) -> int:
        return len(self._phrases)

    def __or__(self, other: Iterable[Sequence[str]]) -> "Phrases":
        return Phrases([*self, *other])

    @cached_property
    def texts(self) -> list[str]:
        """The phrases as sorted strings."""
        return sorted(" ".join(phrase) for phrase in self._phrases)

    def ends(self, words: Sequence[str], start: int = 0) -> list[int]:
        """Return where each phrase that begins at ``start`` ends, shortest first."""
        last = min(len(words), start + self.longest)
        return [end for end in range(start + 1, last + 1) if tuple(words[start:end]) in self._phrases]

    def occur_in(self, words: Sequence[str]) -> bool:
        return any(self.ends(words, start) for start in range(len(words)))

    def runs(self, words: Sequence[str], start: int = 0) -> list[int]:
        """Return, in order, each ``end`` for which ``words[start:end]`` is nothing but these phrases."""
        reached, waiting = {start}, [start]
        while waiting:
            new = set(self.ends(words, waiting.pop())) - reached
            reached |= new
            waiting += new
        return sorted(reached)

    def cover(self, words: Sequence[str]) -> bool:
        """Whether the words are nothing but these phrases."""
        return self.runs(words)[-1] == len(words)


def _expanded(pattern: str) -> set[str]:
    group = _INNERMOST_GROUP.search(pattern)
    if group is None:
        return {pattern}
    choices = group[1].split("|") if group[2] is None else ["", *group[2].split("|")]
    return {
        text for choice in choices for text in _expanded(pattern[: group.start()] + choice + pattern[group.end() :])
    }
