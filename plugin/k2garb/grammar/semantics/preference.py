"""Which of several parses wins. Each word costs a penalty, and the parse with the least in all is chosen.

The penalties are powers of a large base, so each decides only where all those above it tie. Most grammars pay only for
words under a wildcard and for a further sentence. hassil's also pay by the order of its ``recognize_best``.
"""

from typing import NamedTuple

from k2garb.grammar.tree import Role

(
    _INTENT_NAME,
    _WILDCARD_LETTER,
    _TEMPLATE_LETTER,
    _WILDCARD,
    _NAME_LETTER,
    _CUSTOM,
    SENTENCE,
    SWALLOWED,
) = (1 << 32 * level for level in range(8))


class Preference(NamedTuple):
    """What the words of a rule cost, given the rules around it. ``rank`` is 0 outside hassil's intents."""

    rank: int = 0
    custom: bool = False
    role: Role | None = None

    def inside(self, rank: int, role: Role | None) -> "Preference":
        """Return the preference of a rule that this one uses."""
        if not rank and role is None:
            return self
        return Preference(rank or self.rank, self.custom or role == "custom", self.role or _of_list(role))

    def penalty(self, word: str) -> int:
        """Return the cost of a word in one of hassil's intents."""
        per_letter = {None: -_TEMPLATE_LETTER, "name": -_NAME_LETTER, "wildcard": _WILDCARD_LETTER}.get(self.role, 0)
        return self.rank * _INTENT_NAME - self.custom * _CUSTOM + per_letter * (len(word) + 1)

    def wildcard_penalty(self, word: str, is_first: bool) -> int:
        """Return the cost of a word under a wildcard, apart from ``SWALLOWED``."""
        return self._replace(role="wildcard").penalty(word) + is_first * _WILDCARD if self.rank else 0


def _of_list(role: Role | None) -> Role | None:
    return None if role == "custom" else role
