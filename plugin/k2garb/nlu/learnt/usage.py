"""How each intent has been said, and so which words of a new sentence its command accounts for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from k2garb.locales import Locale, Phrases
from k2garb.locales.sounds import frequency
from k2garb.nlu.harmless import harmless_words
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.model import Example, intent_key
from k2garb.nlu.skipping import harmless_positions, positions_of, restricting_positions

_FEWEST_SHARING = 3
_FUNCTION_WORD = 6.2  # On the Zipf scale, which about sixty English words reach.
_MARKER_SHARE, _FEWEST_MARKED = 0.9, 5
_SETS = ("words", "pairs", "value_pairs", "cues", "repeated", "numeric", "roles", "negated", "together")


class Token(NamedTuple):
    """A word outside the slots, or a whole value as ``<slot>``, with the tokens on either side."""

    text: str
    before: str
    after: str
    start: int
    end: int
    is_slot: bool

    @property
    def cue(self) -> str:
        """A value says little by itself, so it counts together with the token after it."""
        return f"{self.text} {self.after}" if self.is_slot else self.text


def tokens_of(words: Sequence[str], stretches: Iterable[Stretch]) -> list[Token]:
    slots = {stretch.start: stretch for stretch in stretches}
    starts, texts = [0], ["<"]
    while (start := starts[-1]) < len(words):
        starts.append(slots[start].end if start in slots else start + 1)
        texts.append(f"<{slots[start].name}>" if start in slots else words[start])
    texts.append(">")
    return [Token(texts[n + 1], texts[n], texts[n + 2], a, b, a in slots) for n, (a, b) in enumerate(pairwise(starts))]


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

    def add(self, example: Example, locale: Locale) -> None:
        words, stretches = example.turn.words, example.stretches
        tokens = tokens_of(words, stretches)
        self.labelled |= not example.sampled
        self.words.update(token.text for token in tokens if not token.is_slot)
        self.pairs.update(f"{a} {b}" for a, b in pairwise(["<", *(token.text for token in tokens), ">"]))
        self.value_pairs.update(f"{a} {b}" for _, start, end in stretches for a, b in pairwise(words[start:end]))
        self.cues.add(_first_content(tokens, locale).cue)
        self.numeric.update(name for name, start, end in stretches if locale.numbers.occur_in(words[start:end]))
        times = Counter(stretch.name for stretch in stretches)
        self.repeated.update(name for name in times if times[name] > 1)
        for name in ("", *times):
            self.companions[name] = [other for other in self.companions.get(name, times) if other in times]
        self.together.update(f"{one} {other}" for one in times for other in times)
        self.roles.update(f"{before.text} {slot.text}" for before, slot in _roles(tokens, locale))
        if not example.sampled:
            self._add_wording(tokens, locale)

    def _add_wording(self, tokens: Sequence[Token], locale: Locale) -> None:
        outside = [token.text for token in tokens if not token.is_slot]
        marking = {before for before, _ in _roles(tokens, locale)}
        for token in (token for token in tokens if not token.is_slot):
            marked, uses = self.markers.get(token.text, (0, 0))
            self.markers[token.text] = [marked + (token in marking), uses + 1]
        self.negated.update(outside if locale.negations.occur_in(outside) else ())
        own = _keywords(tokens, locale)
        if not any(own.issuperset(other) for other in self.keywords):
            self.keywords = [*(other for other in self.keywords if not own.issubset(other)), sorted(own)]

    def missing(self, filled: Collection[str]) -> tuple[str, ...]:
        """Return the slots that every example has. Samples are many enough to tell also which go together."""
        present = [""] if self.labelled else ["", *filled]
        needed = (other for name in present for other in self.companions.get(name, ()))
        return tuple(name for name in dict.fromkeys(needed) if name not in filled)

    def foreign(self, tokens: Sequence[Token], added: Sequence[Token], locale: Locale) -> list[Token]:
        """Return those ``added`` tokens that no example has in their place, or beside the other slots."""
        slots = [token.text[1:-1] for token in tokens if token.is_slot]
        roles = _roles(tokens, locale)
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


class Usages:
    """The usage of every intent."""

    def __init__(self, intents: Mapping[str, Usage]) -> None:
        self._intents = intents

    @classmethod
    def learn(cls, examples: Iterable[Example], locale: Locale) -> "Usages":
        intents: dict[str, Usage] = defaultdict(Usage)
        for example in examples:
            intents[intent_key(example.turn.intent)].add(example, locale)
        return cls(dict(intents))

    def __getitem__(self, intent: str | None) -> Usage:
        return self._intents[intent_key(intent)]

    def unaccounted(
        self,
        intent: str | None,
        words: Sequence[str],
        stretches: Mapping[Stretch, bool],
        loose: Collection[int],
        locale: Locale,
    ) -> set[int]:
        """Return the positions of the words that nothing shows to leave the meaning as it is.

        :param stretches: the slots, and whether each value is known.
        :param loose: the positions of known values that the intent could take.
        """
        usage, tokens = self[intent], tokens_of(words, stretches)
        new = {stretch.start: stretch for stretch, known in stretches.items() if not known}
        restricting, numbers = restricting_positions(words, locale), positions_of(locale.numbers, words)
        guarded, first = {*restricting, *numbers, *loose}, _first_content(tokens, locale)
        skipped: set[int] = set()
        for name, start, end in new.values():  # An unseen value could have swallowed "except" or "in ten minutes".
            doubtful = (restricting if name in usage.numeric else restricting | numbers).intersection(range(start, end))
            skipped.update(i for i in doubtful if " ".join(words[i : min(i + 2, end)]) not in usage.value_pairs)
        for token in (token for token in tokens if not token.is_slot):
            if token.start in guarded:
                follows = token.before.startswith("<") or f"{token.before} {token.text}" in usage.pairs
                accounted = follows and usage.has_seen(token)
            else:
                accounted = token.text in usage.words or (token is not first and token.text in self._general)
            skipped.update(() if accounted else [token.start])
        if usage.labelled:
            skipped |= self._out_of_place(usage, words, tokens, locale)
        says_nothing = _openings(locale).cover(words) and not _has_cue(usage, tokens, new)  # "Okay, thanks."
        return set(range(len(words))) if says_nothing else skipped

    def states_intent(self, intent: str | None, words: Sequence[str], stretches: Mapping[Stretch, bool]) -> bool:
        """Whether the words that carry the intent are there. "The front door" does not say what to do with it.

        The sentence needs the first word of some example, and all the content words of some example.
        """
        usage, tokens = self[intent], tokens_of(words, stretches)
        new = {stretch.start for stretch, known in stretches.items() if not known}
        said = {token.text for token in tokens}
        if not usage.labelled and len(tokens) > 1:  # The grammar decides what is accepted, so any first value will do.
            firsts = {cue.split()[0] for cue in usage.cues}
            return any(token.text in firsts and token.start not in new for token in tokens)
        return _has_cue(usage, tokens, new) and (not usage.keywords or any(map(said.issuperset, usage.keywords)))

    def _out_of_place(self, usage: Usage, words: Sequence[str], tokens: Sequence[Token], locale: Locale) -> set[int]:
        """Return the positions of familiar words that may mean something else where they stand."""
        positions: set[int] = set()
        verbs = [token for token in tokens if token.text in usage.cues and not _is_function_word(token, locale)]
        for before, slot in _roles(tokens, locale):
            if f"{before.text} {slot.text}" in self._roles:
                continue
            if before.text in self._markers and before not in verbs:  # "Send it from Bob" is not "send it to Bob".
                positions.add(before.start)
            elif verbs and slot.start < verbs[0].start:  # Nor is "can Bob send it".
                positions.update(range(slot.start, slot.end))
        if (first := _first_content(tokens, locale)).is_slot and not any(
            cue.startswith(first.text) for cue in usage.cues
        ):  # Nor is "Bob, send it".
            positions.update(range(first.start, first.end))
        outside = [token for token in tokens if not token.is_slot]
        negations = positions_of(locale.negations, words).intersection(token.start for token in outside)
        if negations and not usage.negated.issuperset(_keywords(tokens, locale)):  # "I don't need to cancel it."
            positions |= negations
        return positions

    def to_json(self) -> dict[str, Any]:
        return {
            intent: {**vars(usage), **{name: sorted(getattr(usage, name)) for name in _SETS}}
            for intent, usage in self._intents.items()
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Usages":
        return cls(
            {
                intent: Usage(**{**each, **{name: set(each.get(name, ())) for name in _SETS}})
                for intent, each in data.items()
            }
        )

    @cached_property
    def _general(self) -> set[str]:
        """The words that most labelled intents use, so that they belong to none."""
        labelled = [usage for usage in self._intents.values() if usage.labelled]
        counts = Counter(word for usage in labelled for word in usage.words)
        return {word for word, count in counts.items() if count >= _FEWEST_SHARING and count > len(labelled) / 2}

    @cached_property
    def _roles(self) -> set[str]:
        return {role for usage in self._intents.values() for role in usage.roles}

    @cached_property
    def _markers(self) -> set[str]:
        """The words that nearly always come before a slot, as "from" does, and so may give it its role."""
        marked, uses = Counter[str](), Counter[str]()
        for usage in self._intents.values():
            marked.update({word: counts[0] for word, counts in usage.markers.items()})
            uses.update({word: counts[1] for word, counts in usage.markers.items()})
        return {word for word, count in marked.items() if count >= max(_FEWEST_MARKED, _MARKER_SHARE * uses[word])}


def _has_cue(usage: Usage, tokens: Sequence[Token], new: Collection[int]) -> bool:
    return any(each.cue in usage.cues and (each.start not in new or each.after in usage.words) for each in tokens)


def _roles(tokens: Sequence[Token], locale: Locale) -> list[tuple[Token, Token]]:
    """Return each slot with the token before it, articles aside."""
    kept = [token for token in tokens if token.text not in locale.articles]
    return [(before, token) for before, token in pairwise(kept) if token.is_slot]


def _keywords(tokens: Sequence[Token], locale: Locale) -> set[str]:
    """Return the words outside the slots that are neither harmless nor mere function words."""
    texts = [token.text for token in tokens]
    harmless, restricting = harmless_positions(texts, locale), restricting_positions(texts, locale)
    return {
        token.text
        for i, token in enumerate(tokens)
        if not token.is_slot and i not in harmless and (i in restricting or not _is_function_word(token, locale))
    }


def _is_function_word(token: Token, locale: Locale) -> bool:
    return (frequency(token.text, locale) or 0) >= _FUNCTION_WORD


def _first_content(tokens: Sequence[Token], locale: Locale) -> Token:
    starts = _openings(locale).runs([token.text for token in tokens])
    return tokens[min(starts[-1], len(tokens) - 1)]


@lru_cache(maxsize=16)
def _openings(locale: Locale) -> Phrases:
    return harmless_words(locale).before | locale.articles
