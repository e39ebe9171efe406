"""How one intent has been said."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from k2garb.locales import Locale
from k2garb.nlu.learnt.model import Example
from k2garb.nlu.learnt.tokens import Token, first_content, keywords_in, roles_in, tokens_of

_FEWEST_IMPLYING = 3


@dataclass
class Usage:
    """What the examples of one intent hold.

    :param labelled: whether any is a labelled turn, and not a sample of the grammar.
    :param words: the words outside slots.
    :param pairs: the neighbouring tokens.
    :param value_pairs: the neighbouring words inside values.
    :param cues: the first token of each example that is not harmless. Most are verbs.
    :param repeated: the slots that one example fills twice.
    :param numeric: the slots whose values have held a number.
    :param companions: for each slot, and for ``""`` that stands for the intent, the slots that always come with it.
    :param together: the pairs of slots that one example fills.
    :param roles: each slot after the token that comes before it, articles aside.
    :param markers: for each word, how often a slot comes after it, and how often it occurs.
    :param negated: the words outside slots in the examples that have a negation there.
    :param keywords: the content words outside each example's slots. A set that holds another is left out.
    :param implied: for each word outside the slots, the unspoken values that always come with it.
    """

    labelled: bool = False
    words: set[str] = field(default_factory=set)
    pairs: set[str] = field(default_factory=set)
    value_pairs: set[str] = field(default_factory=set)
    cues: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    numeric: set[str] = field(default_factory=set)
    companions: dict[str, list[str]] = field(default_factory=dict)
    together: set[str] = field(default_factory=set)
    roles: set[str] = field(default_factory=set)
    markers: dict[str, list[int]] = field(default_factory=dict)
    negated: set[str] = field(default_factory=set)
    keywords: list[list[str]] = field(default_factory=list)
    implied: dict[str, list[str]] = field(default_factory=dict)

    def add(self, example: Example, locale: Locale) -> None:
        words, stretches = example.turn.words, example.stretches
        tokens = tokens_of(words, stretches)
        self.labelled |= not example.sampled
        self.words.update(token.text for token in tokens if not token.is_slot)
        self.pairs.update(f"{a} {b}" for a, b in pairwise(["<", *(token.text for token in tokens), ">"]))
        self.value_pairs.update(f"{a} {b}" for _, start, end in stretches for a, b in pairwise(words[start:end]))
        self.cues.add(first_content(tokens, locale).cue)
        self.numeric.update(name for name, start, end in stretches if locale.numbers.occur_in(words[start:end]))
        times = Counter(stretch.name for stretch in stretches)
        self.repeated.update(name for name in times if times[name] > 1)
        for name in ("", *times):
            self.companions[name] = [other for other in self.companions.get(name, times) if other in times]
        self.together.update(f"{one} {other}" for one in times for other in times)
        self.roles.update(f"{before.text} {slot.text}" for before, slot in roles_in(tokens, locale))
        if not example.sampled:
            self._add_wording(tokens, locale)
            own = list(map(repr, example.constants))
            for word in (token.text for token in tokens if not token.is_slot):
                self.implied[word] = [each for each in self.implied.get(word, own) if each in own]

    def _add_wording(self, tokens: Sequence[Token], locale: Locale) -> None:
        outside = [token.text for token in tokens if not token.is_slot]
        marking = {before for before, _ in roles_in(tokens, locale)}
        for token in (token for token in tokens if not token.is_slot):
            marked, uses = self.markers.get(token.text, (0, 0))
            self.markers[token.text] = [marked + (token in marking), uses + 1]
        self.negated.update(outside if locale.negations.occur_in(outside) else ())
        own = keywords_in(tokens, locale)
        if not any(own.issuperset(other) for other in self.keywords):
            self.keywords = [*(other for other in self.keywords if not own.issubset(other)), sorted(own)]

    def missing(self, filled: Collection[str]) -> tuple[str, ...]:
        """Return the slots that every example has. Samples are many enough to tell also which go together."""
        present = [""] if self.labelled else ["", *filled]
        needed = (other for name in present for other in self.companions.get(name, ()))
        return tuple(name for name in dict.fromkeys(needed) if name not in filled)

    def implying_others(self, words: Sequence[str], constants: Iterable[tuple[str, Any]]) -> set[int]:
        """Return the positions of words that stand for a value which a command lacks, as "address" may for "addr"."""
        own = set(map(repr, constants))
        lacking = (i for i, word in enumerate(words) if not own.issuperset(self.implied.get(word, ())))
        return {i for i in lacking if self.markers[words[i]][1] >= _FEWEST_IMPLYING}

    def foreign(self, tokens: Sequence[Token], added: Sequence[Token], locale: Locale) -> list[Token]:
        """Return those ``added`` tokens that no example has in their place, or beside the other slots."""
        slots = [token.text[1:-1] for token in tokens if token.is_slot]
        roles = roles_in(tokens, locale)
        without_role = {slot for before, slot in roles if f"{before.text} {slot.text}" not in self.roles}
        return [
            token
            for token in added
            if not self.has_seen(token)
            or token in without_role
            or (token.is_slot and any(f"{token.text[1:-1]} {other}" not in self.together for other in slots))
        ]

    def has_seen(self, token: Token) -> bool:
        """Whether a token has stood where it does: a word before the same token, or a value after it."""
        return (f"{token.before} {token.text}" if token.is_slot else f"{token.text} {token.after}") in self.pairs
