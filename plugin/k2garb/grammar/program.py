"""A tree's rules, compiled on demand."""

from collections.abc import Iterable, Iterator

from k2garb.errors import K2garbError
from k2garb.grammar.net import Call, Event, Mark, Net, build_net
from k2garb.grammar.recursion import close_loops
from k2garb.grammar.references import Outline, check_size, components, outline
from k2garb.grammar.tree import Node, Rule, Tree

MAX_COPIED_ARCS = 300_000


class Program:
    """The nets of a tree in which every reference is defined.

    :param earlier: a program whose work is reused for each rule that is the same object in both.
    """

    def __init__(self, tree: Tree, earlier: "Program | None" = None) -> None:
        self.rules = tree.rules
        same = {key for key, rule in tree.rules.items() if earlier and earlier.rules.get(key) is rule}
        self.outlines: dict[str, Outline] = {}
        size = 0
        for key, rule in tree.rules.items():
            self.outlines[key] = earlier.outlines[key] if earlier and key in same else outline(rule)
            size += self.outlines[key].size
            check_size(size, rule)
        self.loops: dict[str, list[str]] = {}
        self.speaking: set[str] = set()
        self.wild: set[str] = set()
        for group in components(self.rules, self.uses):
            used = {name for key in group for name in self.uses(key)}
            if group[0] in used:
                self.loops.update(dict.fromkeys(group, group))
            if used & self.wild or any(self.outlines[key].has_wildcard for key in group):
                self.wild.update(group)
            if used & self.speaking or group[0] in self.wild or any(self.outlines[k].has_words for k in group):
                self.speaking.update(group)
        self._has_values = any(tag.kind != "opaque" for each in self.outlines.values() for tag in each.tags)
        self._nets: dict[str, dict[bool, Net]] = {key: {} for key in self.rules}
        self._groups: dict[str, dict[str, Net]] = {}
        self._copies: dict[str, int] = {}
        if earlier and earlier.wild == self.wild:
            kept = same - self.loops.keys() - earlier.loops.keys()
            self._nets |= {key: earlier._nets[key] for key in kept}  # Shared, so either program may compile a net.

    def uses(self, key: str) -> list[str]:
        """Return the keys of the rules that a rule refers to."""
        return [ref.key for ref in self.outlines[key].refs if ref.key in self.rules]

    def reached(self, keys: Iterable[str]) -> Iterator[str]:
        """Yield these keys and those of all the rules that they lead to, in the order of the tree."""
        found = {key for group in components(keys, self.uses) for key in group}
        return (key for key in self.rules if key in found)

    def net(self, call: Call) -> Net:
        """Return a rule's net. It never leads back to itself."""
        if (net := self._nets[call.key].get(call.alone)) is None:
            if call.key in self.loops:
                net = self._recursive_net(call.key)
            else:
                net = build_net(self.rules[call.key], call.alone, self.wild)
            net = self._nets[call.key].setdefault(call.alone, net)
        return net

    def _recursive_net(self, key: str) -> Net:
        """Rules that lead to each other are all copied for each one of them that is entered from outside."""
        keys = self.loops[key]
        if keys[0] not in self._groups:
            self._groups[keys[0]] = {each: build_net(self.rules[each], False, self.wild) for each in keys}
        else:
            self._copies[key] = sum(len(net.arcs) for net in self._groups[keys[0]].values())
            if sum(self._copies.copy().values()) > MAX_COPIED_ARCS:
                cause = f"The rule {self.rules[key].name} is one of {len(keys):,} that lead to each other"
                remedy = "Make fewer of them public, and use fewer of them as slots or from other rules"
                raise K2garbError(f"{cause}, and too many are entered from outside", self.rules[key].place, remedy)
        return close_loops(key, self._groups[keys[0]], self.speaking.__contains__)

    def net_of(self, node: Node, like: Rule) -> Net:
        """Compile a node as though it were the body of the rule ``like``."""
        rule = Rule(like.name, node, like.place, None, like.language, like.capitals)
        return build_net(rule, False, self.wild)

    def affects_meaning(self, mark: Mark) -> bool:
        """Tell whether slots can depend on a mark. Rules matter only to tags, and most tokens not at all."""
        event, subject, _ = mark
        if event is Event.TOKEN:
            return subject[0] != " ".join(subject[1])
        return self._has_values or event not in (Event.OPEN_RULE, Event.CLOSE_RULE, Event.TAG)
