"""A grammar, whatever its format: its automata, and the meaning of its sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, cast

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.fsa import Fsa
from k2garb.grammar.cautions import Caution, find_cautions, log_cautions
from k2garb.grammar.expand import expand
from k2garb.grammar.formats import read_files, read_string
from k2garb.grammar.formats.grammar_file import language_of
from k2garb.grammar.link import link, unite
from k2garb.grammar.lists import CONTEXT, HOME_LISTS, Entries, context_lists, list_entries, list_rule
from k2garb.grammar.net import Call, Event, Mark, Net
from k2garb.grammar.program import Program
from k2garb.grammar.recursion import restore_order
from k2garb.grammar.semantics.matcher import Matcher
from k2garb.grammar.semantics.meaning import Match, Reading, SlotSpan, show_parse
from k2garb.grammar.semantics.script import assigned_intents
from k2garb.grammar.semantics.slots import SlotIndex
from k2garb.grammar.semantics.typed_intents import TypedIntents
from k2garb.grammar.semantics.written_text import Miss, TypedReader
from k2garb.grammar.stored import tree_from_dict, tree_to_dict
from k2garb.grammar.tree import BUILTIN, Choice, Ref, Rule, Slot, Tree
from k2garb.text.spoken import spoken_words


def load_grammar(path: Pathlike, *more: Pathlike, locale: str | None = None) -> "Grammar":
    """Read grammar files of any format, which is told from their content, into one grammar.

    A path may also be a folder of hassil files, or a checkout of Home Assistant's intents. All hassil files are merged,
    and so share their lists and rules.

    :param locale: the language to take from such a folder, and that of a file which declares none.
    """
    grammar = Grammar.union(map(Grammar, read_files([path, *more], locale)))
    log_cautions(grammar.cautions)
    return grammar


def builtin_grammar(name: str, locale: str = "en") -> "Grammar":
    """Return a built-in rule, such as ``date`` or ``number.1..99``, as a grammar with the slot ``value``."""
    place = Place("<builtin>")
    body = Slot(Ref(BUILTIN + name.removeprefix(BUILTIN), place), "value")
    return Grammar(Tree({"main": Rule("main", body, place, language=language_of(locale))}, ["main"]))


class Grammar:
    """An immutable grammar, safe to share between threads.

    >>> grammar = Grammar.from_text("#JSGF V1.0; grammar g; public <order> = a (small | large) {size} tea;")
    >>> grammar.match("a large tea".split()).slots
    {'size': 'large'}
    """

    def __init__(self, tree: Tree, earlier: Program | None = None) -> None:
        self.tree, self.program = link(tree, earlier)
        self._roots = {Ref(key): key for key in self.tree.roots}

    @classmethod
    def from_text(cls, text: str, path: Pathlike = "<text>", locale: str | None = None) -> "Grammar":
        """Read a grammar from a string. Errors name ``path``, and imports are looked for beside it."""
        grammar = cls(read_string(text, path, locale))
        log_cautions(grammar.cautions)
        return grammar

    @classmethod
    def union(cls, grammars: Iterable["Grammar"]) -> "Grammar":
        """Return the grammar of all their sentences. Each keeps its own rules, even where names clash."""
        parts = list(grammars)
        return parts[0] if len(parts) == 1 else cls(unite([grammar.tree for grammar in parts]))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Grammar":
        """Invert :meth:`to_dict`."""
        return cls(tree_from_dict(data))

    def to_dict(self) -> dict[str, Any]:
        """Return a JSON object that holds the whole grammar, imports included."""
        return tree_to_dict(self.tree)

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar.from_dict, (self.to_dict(),)

    def with_lists(self, lists: Mapping[str, Entries]) -> "Grammar":
        """Return a grammar in which each named rule is an even choice of the names given.

        A mapping gives each name a value, and an entry may have context (see ``list_entries``). An empty list
        disables only the branches that need it.
        """
        rules = dict(self.tree.rules)
        for name, entries in lists.items():
            if self.ignores_list(name):
                continue
            names, plain = list_entries(entries, name), None
            for key in self._keys(name):
                rule = rules[key]
                if rule.prefix or rule.suffix or rule.condition:
                    rules[key] = list_rule(rule, names)
                elif plain is None:
                    rules[key], plain = list_rule(rule, names), key
                else:
                    rules[key] = replace(rule, body=Ref(plain))
        return Grammar(replace(self.tree, rules=rules), self.program)

    def ignores_list(self, name: str) -> bool:
        """Tell whether this is context, or one of a home's lists, that the sentences do not ask for."""
        is_optional = name.startswith(CONTEXT) or (name in HOME_LISTS and self._is_hassil)
        return is_optional and name not in self.rule_names

    def with_context(self, context: Mapping[str, Any]) -> "Grammar":
        """Return a grammar that knows the caller's context, such as ``{"area": "Kitchen"}``, as hassil takes it."""
        return self.with_lists(context_lists(context))

    def with_roots(self, names: Iterable[str]) -> "Grammar":
        """Return a grammar whose sentences are those of the named rules."""
        roots = [self._keys(name)[0] for name in names]
        return Grammar(replace(self.tree, roots=roots), self.program)

    @property
    def name(self) -> str | None:
        """The name that a JSGF file gives itself (``oven`` for ``grammar com.acme.oven;``), or None."""
        return self.tree.name

    @property
    def locale(self) -> str | None:
        """The language that the grammar declares, without a region (``pt`` for ``pt-BR``), or None."""
        return self.tree.locale

    @cached_property
    def skip_words(self) -> tuple[tuple[str, ...], ...]:
        """Phrases that may be said anywhere and mean nothing, each as spoken words. Only hassil declares any."""
        phrases = (tuple(spoken_words(text, self.main_rule.language)) for text in self.tree.skip_words)
        return tuple(dict.fromkeys(filter(None, phrases)))

    @property
    def rule_names(self) -> list[str]:
        """The names that :meth:`with_lists`, :meth:`rule_fsa` and classes may use."""
        names = dict.fromkeys(rule.name for rule in self.tree.rules.values())
        return [name for name in names if not name.startswith(BUILTIN + "_")]

    @property
    def intents(self) -> list[str]:
        """The intents of its roots, and those that its scripts assign as constants."""
        keys = self.program.reached(self.tree.roots)
        scripts = [tag.content for key in keys for tag in self.program.outlines[key].tags if tag.kind == "script"]
        own = [self.tree.rules[key].intent for key in self.tree.roots]
        return list(dict.fromkeys(filter(None, [*own, *sorted(name for s in scripts for name in assigned_intents(s))])))

    @property
    def has_conditions(self) -> bool:
        """Whether some sentences take only certain names, or need the caller's context.

        The wording then decides what may be done to a name, so no paraphrase may stand for a sentence.
        """
        return any(self.tree.rules[key].condition for key in self.program.reached(self.tree.roots))

    @property
    def cautions(self) -> list[Caution]:
        """What was not understood or had to be assumed, such as tags outside the subset of SISR."""
        return list(find_cautions(self.program, self.tree.roots, self.locale))

    @property
    def slot_names(self) -> list[str]:
        return self._slots.names

    @cached_property
    def words(self) -> dict[str, Place]:
        """Each spoken word, with the place of its first use."""
        places: dict[str, Place] = {}
        for key in self.program.reached(self.tree.roots):
            if key == self.program.loops.get(key, [key])[0]:  # One net has the words of a whole recursive group.
                for word, place in self.program.net(Call(key)).places.items():
                    places.setdefault(word, place)
        return places

    def to_fsa(self, classes: Iterable[str] = ()) -> Fsa:
        """Return the trimmed, epsilon-free word automaton. A sentence's paths add up to its probability.

        A wildcard is one ``GARB`` arc. A branch that can never be said loses its share of the probability.

        :param classes: rules to leave as single arcs, with symbols such as ``<city>``.
        """
        symbols = {key: f"<{name}>" for name in classes for key in self._keys(name)}
        return expand(self.program, self.net, self.main_rule, symbols)

    def rule_fsa(self, name: str) -> Fsa:
        """Return the word automaton of one rule. A built-in one need not be in the grammar."""
        if name.startswith(BUILTIN) and name not in self.tree.rules:
            return builtin_grammar(name, self.main_rule.language).to_fsa()
        key = self._keys(name)[0]
        return expand(self.program, self.program.net(Call(key)), self.tree.rules[key])

    def match(self, words: Sequence[str], heard: Sequence[Any] | None = None) -> Match | None:
        """Return the meaning of spoken, lower-case words, or None if they are no sentence of the grammar.

        :param heard: for each ``GARB`` in ``words``, the text that it stands for in a slot.
        """
        marks = self._sentence.marks(words)
        return None if marks is None else Reading(self.tree.rules, words, heard).match(self._ordered(marks))

    def segment(self, words: Sequence[str], heard: Sequence[Any] | None = None) -> list[tuple[int, int, Match]] | None:
        """Split words into the fewest sentences, as ``(start, end, match)``. Spans index all of ``words``."""
        marks = self._turn.marks(words) if words else []
        if not marks:
            return None if marks is None else []
        reading = Reading(self.tree.rules, words, heard)
        marks = self._ordered(marks)
        sentence = Event.SENTENCE
        cuts = [-1, *[index for index, mark in enumerate(marks) if mark[0] is sentence], len(marks)]
        parts = [marks[cuts[index] + 1 : cut] for index, cut in enumerate(cuts[1:])]
        return [(part[0][2], part[-1][2], reading.match(part)) for part in parts]

    def interpret(self, words: Sequence[str], marks: list[Mark]) -> Match:
        """Return the meaning of one path of a matcher."""
        return Reading(self.tree.rules, words, None).match(self._ordered(marks))

    def new_matcher(self) -> Matcher:
        """Return a matcher of whole sentences that keeps every mark."""
        return Matcher(self.program, self.net, self.main_rule.place, lambda mark: True)

    def parse(self, words: Sequence[str]) -> str | None:
        """Return the logical parse in SRGS notation, such as ``$main["call",$name["Ann"]]``."""
        marks = self._parser.marks(words)
        return None if marks is None else show_parse(self._ordered(marks), self.tree.rules)

    def match_text(self, text: str) -> Match | Miss:
        """Match a sentence as people type it, trying each of its readings. A :class:`Miss` is false."""
        if self._is_hassil:
            if found := self._intents.match(text):
                return found[1]
        elif match := self.match(spoken_words(text, self.main_rule.language)):
            return match
        words = self._typed.read(text)
        return words if isinstance(words, Miss) else cast(Match, self.match(words))

    def reading(self, text: str) -> list[str]:
        """Return the spoken words that :meth:`match_text` takes a typed sentence for."""
        if self._is_hassil and (found := self._intents.match(text)):
            return found[0]
        words = self._typed.read(text)
        return spoken_words(text, self.main_rule.language) if isinstance(words, Miss) else words

    def slot_phrases(self, name: str) -> Fsa:
        """Return the word automaton of all that can fill a slot; it is empty if no words are tied to it."""
        return self._slots.phrases(name)

    def find_values(self, words: Sequence[str]) -> list[SlotSpan]:
        """Return every stretch of words that could fill some slot, other than through a wildcard."""
        return self._slots.find(words)

    @property
    def main_rule(self) -> Rule:
        """The first rule at which a sentence may start."""
        return self.tree.rules[self.tree.roots[0]]

    @cached_property
    def net(self) -> Net:
        """The net of an even choice among the roots."""
        return self.program.net_of(Choice(tuple(self._roots)), self.main_rule)

    def _keys(self, name: str) -> list[str]:
        keys = [key for key, rule in self.tree.rules.items() if name in (key, rule.name)]
        if not keys:
            near = get_close_matches(name, self.rule_names, 5, 0)
            cause = f"The grammar has no rule or list named {name!r}"
            raise K2garbError(cause, Place(self.main_rule.place.path), f"The closest are {', '.join(near)}")
        return keys

    def _ordered(self, marks: list[Mark]) -> list[Mark]:
        return restore_order(marks) if self.program.loops else marks

    def _needed(self, mark: Mark) -> bool:
        return self.program.affects_meaning(mark) or mark[1] in self._roots

    @cached_property
    def _sentence(self) -> Matcher:
        return Matcher(self.program, self.net, self.main_rule.place, self._needed)

    @cached_property
    def _typed(self) -> TypedReader:
        skipped = [*self.tree.skip_words, *self.tree.silences]
        return TypedReader(self._sentence, self.main_rule.language, skipped, self.words)

    @cached_property
    def _is_hassil(self) -> bool:
        return any(self.tree.rules[key].rank for key in self.tree.roots)

    @cached_property
    def _intents(self) -> TypedIntents:
        return TypedIntents(self._sentence, self.program, self.words, self.skip_words, self.main_rule.language)

    @cached_property
    def _turn(self) -> Matcher:
        return Matcher(self.program, self.net, self.main_rule.place, self._needed, many=True)

    @cached_property
    def _parser(self) -> Matcher:
        return self.new_matcher()

    @cached_property
    def _slots(self) -> SlotIndex:
        return SlotIndex(self.program, self.tree.roots)
