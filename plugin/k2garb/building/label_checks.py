"""Labels that the other labels show to be slips. One such row can change what a parser accepts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import get_close_matches

from k2garb.grammar import Grammar
from k2garb.nlu.learnt.lists import phrases_in
from k2garb.nlu.parser import LabelledTurn

_OUTVOTED = 3  # Labels that agree overrule another if they are this many times as many.
_NEAR_NAME = 0.85
_FEWEST_TURNS = 5
_NEARLY_ALWAYS = 0.75
_SAME_SLOT = 0.3  # The share of a slot's values that must be those of the grammar's slot.

_Slip = tuple[int, str]


def find_slips(turns: Sequence[LabelledTurn], grammar: Grammar | None) -> dict[int, str]:
    """Return what is wrong with each doubtful turn, by its position."""
    slips = dict(_renamed_slots(turns, grammar)) if grammar else {}
    for check in (_misspelt_slots, _unlabelled_values, _swapped_roles, _other_intents):
        slips = dict(check(turns)) | slips
    return slips


def _renamed_slots(turns: Sequence[LabelledTurn], grammar: Grammar) -> Iterator[_Slip]:
    """Find the slots that the grammar has under another name, so that one intent would come back with either."""
    own, intents = set(grammar.slot_names), set(grammar.intents)
    unused = own - {span.name for turn in turns if not grammar.match(turn.words) for span in turn.spans}
    foreign = [
        (number, span)
        for number, turn in enumerate(turns)
        for span in turn.spans
        if unused and turn.intent in intents and span.name not in own
    ]
    uses, shared = Counter(span.name for _, span in foreign), Counter[tuple[str, str]]()
    for number, span in foreign:
        others = {each.name for each in grammar.find_values(turns[number].words) if each[2:] == span[2:]}
        shared.update((span.name, other) for other in sorted(others & unused))
    for (name, other), count in reversed(shared.most_common()):
        if count >= _SAME_SLOT * uses[name]:
            cause = f"The grammar has no slot {name!r}, and its {other!r} has the same values. Use one name"
            yield from ((number, cause) for number, span in foreign if span.name == name)


def _misspelt_slots(turns: Sequence[LabelledTurn]) -> Iterator[_Slip]:
    uses = Counter(span.name for turn in turns for span in turn.spans)
    usual = [name for name, count in uses.items() if count >= _OUTVOTED]
    for number, turn in enumerate(turns):
        names = [span.name for span in turn.spans]
        for name in (name for name in names if uses[name] == 1):
            if near := get_close_matches(name, [other for other in usual if other not in names], 1, _NEAR_NAME):
                yield number, f"The slot {name!r} is in no other turn, and is spelt like {near[0]!r}"


def _unlabelled_values(turns: Sequence[LabelledTurn]) -> Iterator[_Slip]:
    """Find the turns that lack a slot which their intent nearly always has, though they hold a value of it."""
    sizes = Counter(turn.intent for turn in turns)
    filled = Counter((turn.intent, name) for turn in turns for name in {span.name for span in turn.spans})
    usual: dict[str | None, list[str]] = defaultdict(list)
    for (intent, name), count in filled.items():
        usual[intent] += [name] if count >= max(_FEWEST_TURNS, _NEARLY_ALWAYS * sizes[intent]) else []
    values = Counter(" ".join(turn.words[span.start : span.end]) for turn in turns for span in turn.spans)
    slots = {(" ".join(turn.words[span.start : span.end]), span.name) for turn in turns for span in turn.spans}
    loose = [_loose_phrases(turn) for turn in turns]
    unlabelled = Counter(text for phrases in loose for text in phrases)
    for number, (turn, phrases) in enumerate(zip(turns, loose, strict=True)):
        for name in (name for name in usual[turn.intent] if all(span.name != name for span in turn.spans)):
            for text in (text for text in phrases if (text, name) in slots):
                if values[text] >= unlabelled[text]:
                    yield number, f"{text!r} has no label here, and is a value of {name} elsewhere"


def _loose_phrases(turn: LabelledTurn) -> list[str]:
    taken = {i for span in turn.spans for i in range(span.start, span.end)}
    return [text for text, start, end in phrases_in(turn.words) if taken.isdisjoint(range(start, end))]


def _swapped_roles(turns: Sequence[LabelledTurn]) -> Iterator[_Slip]:
    """Compare the turns that have the same slots, each after the same word."""

    def wording(turn: LabelledTurn) -> Hashable:
        before = tuple(turn.words[span.start - 1 : span.start] for span in turn.spans)
        is_marked = len(set(before)) == len(before) and len({(s.start, s.end) for s in turn.spans}) == len(before)
        touches = any(one.end == other.start for one in turn.spans for other in turn.spans)
        return (turn.intent, before, tuple(sorted(names(turn)))) if is_marked and not touches else id(turn)

    def names(turn: LabelledTurn) -> tuple[str, ...]:
        return tuple(span.name for span in turn.spans)

    uses = Counter((span.name, turn.words[span.start : span.end]) for turn in turns for span in turn.spans)

    def is_told_by_values(turn: LabelledTurn, usual: LabelledTurn) -> bool:
        """Whether a value has had only its own slot elsewhere, as "breakfast" is a time wherever it stands."""
        said = (turn.words[span.start : span.end] for span in turn.spans)
        pairs = zip(said, names(turn), names(usual), strict=True)
        return any(uses[own, value] > 1 and not uses[other, value] for value, own, other in pairs)

    for number, usual, count in _outvoted(turns, wording, names):
        if count >= _OUTVOTED and not is_told_by_values(turns[number], usual):
            yield number, f"Other turns with this wording have their slots in the order {', '.join(names(usual))}"


def _other_intents(turns: Sequence[LabelledTurn]) -> Iterator[_Slip]:
    for number, usual, _ in _outvoted(turns, lambda turn: turn.words, lambda turn: turn.intent):
        yield number, f"The same sentence is labelled {repr(usual.intent) if usual.intent else 'no command'} elsewhere"


def _outvoted(
    turns: Sequence[LabelledTurn], group: Callable[[LabelledTurn], Hashable], label: Callable[[LabelledTurn], Hashable]
) -> Iterator[tuple[int, LabelledTurn, float]]:
    """Yield each turn that another label matches or outnumbers in its group, a turn with that, and their ratio."""
    groups: dict[Hashable, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, turn in enumerate(turns):
        groups[group(turn)][label(turn)].append(number)
    for labels in groups.values():
        for own in labels.values():
            rival = max((other for other in labels.values() if other is not own), key=len, default=[])
            if len(rival) >= len(own):
                yield from ((number, turns[rival[0]], len(rival) / len(own)) for number in own)
