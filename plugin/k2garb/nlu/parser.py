"""What a parser of sentences outside the grammar is given and returns."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from k2garb.arrays import Array
from k2garb.errors import Place
from k2garb.grammar import Grammar, Match, SlotSpan
from k2garb.lm.classes import WordClass
from k2garb.locales import Locale, find_locale

Command = tuple[int, int, Match]
"""The first word, the word after the last, and their meaning."""

PutArray = Callable[[Array], str]
"""Stores an array and returns the key under which a :data:`GetArray` finds it."""
GetArray = Callable[[str], Array]


def match_of(intent: str | None, spans: Sequence[SlotSpan], response: str | None = None) -> Match:
    """Return the meaning that has these spans. A slot with several holds a list."""
    times = Counter(span.name for span in spans)
    slots: dict[str, Any] = {}
    for name, value, *_ in spans:
        slots[name] = [*slots.get(name, ()), value] if times[name] > 1 else value
    return Match(intent, slots, tuple(spans), response)


@dataclass(frozen=True)
class Certainty:
    """How sure a parser is of one command. The defaults are those of a sentence of the grammar.

    :param probability: that the intent and every slot are right, given that the words are.
    :param slots: the probability of each slot. One that is not listed is certain.
    :param missing: the slots that the intent needs and the words do not fill.
    :param free_text: the slots whose values are only the words that were said. In typed text they keep their form.
    :param objection: why the command must be refused whatever its probability, as a result's ``reason``.
    :param skipping: how far ``probability`` still holds if skipped words or the objection reject the command.
        It only gives the candidate its confidence.
    """

    probability: float = 1.0
    slots: Mapping[str, float] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    free_text: tuple[str, ...] = ()
    objection: str | None = None
    skipping: float = 0.0


class Parse(NamedTuple):
    """What some words mean.

    :param in_grammar: whether the words, garbage aside, are nothing but sentences of the grammar.
    :param skipped: the positions of words that no command accounts for, even if they lie inside one.
    :param certainties: one for each command, or none if all are sentences of the grammar.
    """

    commands: Sequence[Command]
    in_grammar: bool
    skipped: Container[int] = ()
    certainties: Sequence[Certainty] = ()

    def certainty(self, number: int) -> Certainty:
        """Return the certainty of ``commands[number]``."""
        return self.certainties[number] if self.certainties else Certainty()


class LabelledTurn(NamedTuple):
    """A sentence and its meaning. With neither an intent nor slots, it is an example of what is no command.

    :param words: spoken, lower-case words.
    :param spans: each slot's value, typed as it should be returned, and its words. Spans do not overlap.
        A value that no particular words give has an empty span.
    """

    words: tuple[str, ...]
    intent: str | None
    spans: tuple[SlotSpan, ...] = ()
    place: Place | None = None


@dataclass(frozen=True, eq=False)
class Domain:
    """What a language knows apart from its labelled turns. At run time it holds the lists given then.

    :param classes: the lists that are not rules of the grammar.
    :param derived: in training, the names of those classes that were made from the turns' own values.
    :param replaced: the names of the rules and classes whose members were given at run time.
    """

    grammar: Grammar | None = None
    classes: Sequence[WordClass] = ()
    locale: Locale = field(default_factory=lambda: find_locale("en"))
    derived: Collection[str] = ()
    replaced: Collection[str] = ()


class Parser(Protocol):
    """Finds the meaning of words that are no sentence of the grammar. It may be called from several threads."""

    name: str
    """The name of its trainer."""

    def parse(self, words: Sequence[str], domain: Domain) -> Parse:
        """Return the commands in spoken words, with every word that they do not account for in ``skipped``."""

    def to_json(self, put: PutArray) -> dict[str, Any]:
        """Return a JSON object from which its trainer can load it."""


class ParserTrainer(Protocol):
    """Makes parsers. A package registers one in the entry-point group ``k2garb.parsers``."""

    def train(self, turns: Sequence[LabelledTurn], domain: Domain) -> Parser:
        """Learn from the turns, of which there may be none, and from the domain."""

    def from_json(self, data: Mapping[str, Any], get: GetArray) -> Parser:
        """Invert :meth:`Parser.to_json`."""
