"""What can fill each slot, wherever it stands in a grammar."""

import math
from collections.abc import Sequence
from functools import cached_property

from k2garb.fsa import Fsa
from k2garb.grammar.expand import expand
from k2garb.grammar.net import END, START, Net
from k2garb.grammar.program import Program
from k2garb.grammar.recursion import restore_order
from k2garb.grammar.semantics.matcher import Matcher
from k2garb.grammar.semantics.meaning import Reading, SlotSpan
from k2garb.grammar.tree import Choice, Ref, Slot


class SlotIndex:
    """The slots of the rules that ``roots`` lead to."""

    def __init__(self, program: Program, roots: list[str]) -> None:
        self._program = program
        self._main = program.rules[roots[0]]
        self._fillers: dict[str, dict[str, list[Slot]]] = {}
        self._phrases: dict[str, Fsa] = {}
        seen = set()
        for key in program.reached(roots):
            for slot in program.outlines[key].slots:
                same = (slot.name, slot.item.key, repr(slot.value)) if isinstance(slot.item, Ref) else slot
                if same not in seen:
                    seen.add(same)
                    filler = Slot(slot.item, slot.name, slot.value)
                    self._fillers.setdefault(slot.name, {}).setdefault(key, []).append(filler)
        self.names = list(self._fillers)

    def phrases(self, name: str) -> Fsa:
        if name not in self._phrases:
            fsa = expand(self._program, self._net(name), self._main)
            fsa.final[0] = float("inf")  # Silence fills no slot.
            self._phrases[name] = fsa
        return self._phrases[name]

    def find(self, words: Sequence[str]) -> list[SlotSpan]:
        found = []
        for start, word in enumerate(words):
            for name, matcher in self._matchers:
                if (step := matcher.start.steps.get(word)) and step[0] is None:
                    continue
                for end, marks in matcher.prefixes(words, start):
                    reading = Reading(self._program.rules, words[start:end], None)
                    spans = reading.spans(restore_order(marks) if self._program.loops else marks)[0]
                    found += [SlotSpan(name, span.value, start, end) for span in spans if span.name == name][-1:]
        return found

    @cached_property
    def _matchers(self) -> list[tuple[str, Matcher]]:
        program, place = self._program, self._main.place
        return [
            (name, Matcher(program, self._net(name), place, program.affects_meaning, wildcards=False))
            for name in self.names
        ]

    def _net(self, name: str) -> Net:
        """Put side by side the slot's fillers from each rule, which may differ in language and case."""
        net = Net()
        fillers = self._fillers.get(name, {})
        total = sum(map(len, fillers.values()))
        for key, slots in fillers.items():
            part = self._program.net_of(Choice(tuple(slots)), self._program.rules[key])
            base = net.num_states
            net.num_states += part.num_states
            net.skip(START, base + START, math.log(total / len(slots)))
            net.arcs += [(base + arc[0], base + arc[1], *arc[2:]) for arc in part.arcs]
            net.skip(base + END, END)
        return net
