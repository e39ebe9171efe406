"""All the sentences of a grammar that have one meaning, as a word automaton.

The grammar's nets are walked with a record of whatever the meaning can depend on. Paths with the same record are
merged, so carrier phrases add states instead of multiplying them. A slot is followed only along the phrases that can
give it the wanted value, and the grammar itself interprets each record that reaches the end.
"""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from k2garb.errors import K2garbError
from k2garb.fsa import EPSILON, Fsa, remove_epsilons_log
from k2garb.fsa.operations import Phrase, substitute
from k2garb.grammar import Grammar
from k2garb.grammar.net import END, MORE, START, Arc, Call, Event, Mark, Net
from k2garb.grammar.semantics.meaning import Match
from k2garb.grammar.tree import BUILTIN
from k2garb.result import GARB
from k2garb.training.slot_labels import SlotLabels, comparable

MAX_STATES = 200_000


class _State(NamedTuple):
    """A place in the nets, with all that the meaning of a path to it depends on.

    :param calls: each rule in use, with the state of its caller to go back to.
    :param open_slots: each one's name and its words so far.
    :param filled: the name and words of each slot that has been closed.
    :param events: the marks passed that bear on the meaning.
    """

    calls: tuple[tuple[Call, int], ...] = ()
    at: int = START
    open_slots: tuple[tuple[str, Phrase], ...] = ()
    filled: tuple[tuple[str, Phrase], ...] = ()
    events: tuple[tuple[int, Hashable], ...] = ()


class SentenceFinder:
    """Finds the sentences for one meaning after another, and keeps what it learns of the grammar."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        outlines = grammar.program.outlines
        self.reading_rules = {
            key for key in outlines if any(tag.kind in ("script", "number") for tag in outlines[key].tags)
        }
        """The rules whose tags may read the words said within them."""
        self.arcs_by_state = cache(_arcs_by_state)
        self.labels = SlotLabels(grammar)
        self._rule_fsa = cache(grammar.rule_fsa)

    def __call__(self, intent: str, slots: Mapping[str, object]) -> Fsa:
        """Return the epsilon-free automaton of the sentences with just this intent and these slots, with no costs.

        Values are compared without regard to letter case, spacing or whether a number is written as text. A value may
        also be the words that were said. That of a built-in date, time, duration, length or amount of money stands for
        any phrase of its rule.
        """
        wanted = {name: value for name, value in slots.items() if value not in (None, [])}
        for follow_scripts in (False, True):  # A script may compute a value that the slot's own words do not have.
            fsa = _Walk(self, intent, wanted, follow_scripts).automaton()
            rules = {symbol: self._rule_fsa(symbol) for symbol in fsa.symbols if symbol.startswith(BUILTIN)}
            fsa = remove_epsilons_log(substitute(fsa, rules))
            if fsa.num_arcs:
                final = [0 if cost < float("inf") else cost for cost in fsa.final]
                return Fsa.from_arrays(fsa.src, fsa.dst, fsa.label, 0 * fsa.cost, final, fsa.symbols)
            if not self.reading_rules:
                break
        cause = f"No sentence of the grammar was found to mean {intent} with the slots {dict(slots)}"
        raise K2garbError(cause, remedy="Correct the labels, add to the grammar, or give a transcript")


class _Walk:
    """The search for one meaning.

    :param follow_scripts: try every phrase of the slots that scripts set.
    """

    def __init__(self, finder: SentenceFinder, intent: str, slots: Mapping[str, object], follow_scripts: bool) -> None:
        self.finder, self.grammar = finder, finder.grammar
        self.intent, self.slots, self.follow_scripts = intent, slots, follow_scripts
        self.phrases = {name: finder.labels.phrases(name, value) for name, value in slots.items()}
        self.next_words: dict[tuple[str, Phrase], set[str]] = {}
        for name, phrases in self.phrases.items():
            for phrase in phrases:
                for length, word in enumerate(phrase):
                    self.next_words.setdefault((name, phrase[:length]), set()).add(word)
        tree = self.grammar.tree
        intents = {tree.rules[key].intent for key in tree.roots}
        self.root_intents = {intent} if intent in intents else intents  # Otherwise a script names the intent.

    def automaton(self) -> Fsa:
        numbers = {_State(): 0}
        todo: list[tuple[_State, Phrase, tuple[Mark, ...]]] = [(_State(), (), ())]  # Each with one path to it.
        arcs, final = [], {}
        for number, (state, words, marks) in enumerate(todo):
            if state.at == END and not state.calls and self._is_meant(words, marks):
                final[number] = 0.0
            for after, word, passed in self._steps(state):
                if after not in numbers:
                    numbers[after] = len(todo)
                    said = (*words, word) if word else words
                    placed = tuple((event, subject, len(said) + shift) for event, subject, shift in passed)
                    todo.append((after, said, marks + placed))
                arcs.append((number, numbers[after], word or EPSILON, 1.0))  # With a cost, loops of epsilons add up.
            if len(todo) > MAX_STATES or len(marks) > 2000:
                cause = f"The grammar has too many ways to fill the slots of {self.intent} to try them all"
                raise K2garbError(cause, remedy="Give a transcript")
        return Fsa.from_arcs(arcs, final)

    def _is_meant(self, words: Phrase, marks: tuple[Mark, ...]) -> bool:
        match = self.grammar.interpret(words, list(marks))
        if match.intent != self.intent or match.slots.keys() != self.slots.keys():
            return False
        return all(self._has_value(match, name, words) for name in self.slots)

    def _has_value(self, match: Match, name: str, words: Phrase) -> bool:
        wanted = self.slots[name]
        values, spans = wanted if isinstance(wanted, list) else [wanted], [s for s in match.spans if s.name == name]
        if comparable(match.slots[name]) == comparable(wanted):
            return True
        return len(spans) == len(values) and all(
            comparable(span.value) == comparable(value)
            or words[span.start : span.end] in self.finder.labels.stated_phrases(value)
            for span, value in zip(spans, values, strict=True)
        )

    def _steps(self, state: _State) -> Iterator[tuple[_State, str | None, tuple[Mark, ...]]]:
        """Yield each next state, with the word said and the marks passed on the way."""
        if state.at == END and state.calls:
            yield state._replace(calls=state.calls[:-1], at=state.calls[-1][1]), None, ()
        net = self.grammar.program.net(state.calls[-1][0]) if state.calls else self.grammar.net
        for _, dst, label, _, marks in self.finder.arcs_by_state(net)[state.at]:
            after = self._past(state._replace(at=dst), marks)
            if after is None:
                continue
            if isinstance(label, Call):
                if after.open_slots and (said := self._within_slots(after, (label.key,))):
                    yield said, label.key, marks  # The name of a computed rule stands for all its phrases.
                if state.calls or self.grammar.tree.rules[label.key].intent in self.root_intents:
                    yield after._replace(calls=(*state.calls, (label, dst)), at=START), None, marks
            elif label in (GARB, MORE) and after.open_slots:  # The slot's value says what the wildcard took.
                for word in sorted(self.next_words.get(after.open_slots[-1], ())):
                    if said := self._within_slots(after, (word,)):
                        yield said, word, marks
            elif label != MORE:
                yield after, label, marks

    def _past(self, state: _State, marks: tuple[Mark, ...]) -> _State | None:
        """Return the state after these marks, or None if the meaning can no longer be the one wanted."""
        after: _State | None = state
        for mark in marks:
            event, subject, _ = mark
            if event is Event.TOKEN:
                matters = bool(state.open_slots) or any(
                    call.key in self.finder.reading_rules for call, _ in state.calls
                )
                after = self._within_slots(state, subject[1])
            else:
                matters = not state.calls or self.grammar.program.affects_meaning(mark)
                if event in (Event.OPEN_SLOT, Event.CLOSE_SLOT) and not (subject.scripted and self.follow_scripts):
                    opened = (*state.open_slots, (subject.name, ()))
                    after = state._replace(open_slots=opened) if event is Event.OPEN_SLOT else self._closed(state)
            if after is None:
                return None
            after = state = after._replace(events=(*after.events, (event, subject))) if matters else after
        return after

    def _within_slots(self, state: _State, words: Phrase) -> _State | None:
        for word in words if state.open_slots else ():
            if any(word not in self.next_words.get(slot, ()) for slot in state.open_slots):
                return None
            state = state._replace(open_slots=tuple((name, (*said, word)) for name, said in state.open_slots))
        return state

    def _closed(self, state: _State) -> _State | None:
        if not state.open_slots:  # The marks of a recursive rule are out of order until they are interpreted.
            return state
        (name, words), outer = state.open_slots[-1], state.open_slots[:-1]
        if not words or name in dict(outer):
            return state._replace(open_slots=outer)
        wanted = self.slots[name]
        room = (len(wanted) if isinstance(wanted, list) else 1) - sum(other == name for other, _ in state.filled)
        if room <= 0 or words not in self.phrases[name]:
            return None
        return state._replace(open_slots=outer, filled=(*state.filled, (name, words)))


def _arcs_by_state(net: Net) -> list[list[Arc]]:
    arcs: list[list[Arc]] = [[] for _ in range(net.num_states)]
    for arc in net.arcs:
        arcs[arc[0]].append(arc)
    return arcs
