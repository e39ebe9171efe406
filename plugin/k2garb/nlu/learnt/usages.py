"""Which words of a new sentence its command accounts for, by how the intents have been said."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from k2garb.locales import Locale
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.model import Example, intent_key
from k2garb.nlu.learnt.tokens import Token, first_content, is_function_word, keywords_in, openings, roles_in, tokens_of
from k2garb.nlu.learnt.usage import Usage
from k2garb.nlu.skipping import positions_of, restricting_positions

_FEWEST_SHARING = 3
_MARKER_SHARE, _FEWEST_MARKED = 0.9, 5
_SETS = ("words", "pairs", "value_pairs", "cues", "repeated", "numeric", "roles", "negated", "together")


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
        guarded, first = {*restricting, *numbers, *loose}, first_content(tokens, locale)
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
        says_nothing = openings(locale).cover(words) and not _has_cue(usage, tokens, new)  # "Okay, thanks."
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
        verbs = [token for token in tokens if token.text in usage.cues and not is_function_word(token, locale)]
        for before, slot in roles_in(tokens, locale):
            if f"{before.text} {slot.text}" in self._roles:
                continue
            if before.text in self._markers and before not in verbs:  # "Send it from Bob" is not "send it to Bob".
                positions.add(before.start)
            elif verbs and slot.start < verbs[0].start:  # Nor is "can Bob send it".
                positions.update(range(slot.start, slot.end))
        if (first := first_content(tokens, locale)).is_slot and not any(
            cue.startswith(first.text) for cue in usage.cues
        ):  # Nor is "Bob, send it".
            positions.update(range(first.start, first.end))
        outside = [token for token in tokens if not token.is_slot]
        negations = positions_of(locale.negations, words).intersection(token.start for token in outside)
        if negations and not usage.negated.issuperset(keywords_in(tokens, locale)):  # "I don't need to cancel it."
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
            {intent: Usage(**{**each, **{name: set(each[name]) for name in _SETS}}) for intent, each in data.items()}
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
