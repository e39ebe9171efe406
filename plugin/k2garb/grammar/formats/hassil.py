"""Home Assistant's intent files. The ``hassil`` package reads each template."""

from collections.abc import Callable
from typing import Any

from hassil import ListReference, RuleReference
from hassil.util import check_excluded_context, check_required_context, is_template

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, language_of
from k2garb.grammar.formats.hassil_templates import Template, references
from k2garb.grammar.lists import list_item
from k2garb.grammar.ranges import range_body
from k2garb.grammar.references import MAX_NESTING
from k2garb.grammar.tree import BUILTIN, VOID, Choice, Node, Rule, Series, Tag, Token, Wildcard
from k2garb.text.spoken import UNSPACED

_FRACTIONS = {"halves": (5,), "tenths": tuple(range(1, 10))}


def read_hassil(top: Yaml, unit: GrammarFile) -> None:
    file = _File(top, unit)
    everywhere = _Block(file, None)
    for name, intent in top.member("intents").members().items():
        sentences: list[Node] = []
        for data in intent.member("data").items():
            special = data.members().keys() & {
                "lists",
                "expansion_rules",
                "requires_context",
                "excludes_context",
            }
            block = _Block(file, data) if special else everywhere
            fixed = Tag({slot: value.value() for slot, value in data.section("slots").items()}, "literal")
            sentences += [Series((block.convert(each), fixed)) for each in data.member("sentences").items()]
        key = f"intent.{name}" if name in file.lists or name in file.rules else name
        unit.roots.append(file.add(key, Choice(tuple(sentences)), intent.place, name))
    for name, source in file.lists.items():
        if name not in unit.rules:
            everywhere.list_key(name, source.place)
    for name, source in file.rules.items():
        if file.rule_name(name) not in unit.rules:
            everywhere.rule_key(name, source.place)
    if "skip_words" in top.members():
        unit.skip_words = [each.text() for each in top.member("skip_words").items()]


class _File:
    """What all blocks share. A rule or list is built again only where a block changes what it means."""

    def __init__(self, top: Yaml, unit: GrammarFile) -> None:
        self.unit = unit
        self.lists, self.rules = top.section("lists"), top.section("expansion_rules")
        self.language = language_of(top.member("language").text() if "language" in top.members() else None)
        unit.locale = self.language if "language" in top.members() else None
        setting = top.section("settings").get("ignore_whitespace")
        self.unspaced = self.language in UNSPACED or bool(setting and setting.value())
        self.templates: dict[int, Template] = {}
        self.values: dict[int, list[tuple[Yaml, dict[str, Yaml]]]] = {}
        self.built: dict[tuple[Any, ...], str] = {}

    def template(self, source: Yaml) -> Template:
        if id(source.node) not in self.templates:
            self.templates[id(source.node)] = Template(source.text(), source.place)
        return self.templates[id(source.node)]

    def entries(self, values: Yaml) -> list[tuple[Yaml, dict[str, Yaml]]]:
        """Return each of a list's values as its text and its other fields."""
        if id(values.node) not in self.values:
            rows = [(each, {}) if each.is_scalar else (each.member("in"), each.members()) for each in values.items()]
            self.values[id(values.node)] = rows
        return self.values[id(values.node)]

    def rule_name(self, name: str) -> str:
        """Lists keep the plain names, since they are what users replace."""
        return f"rule.{name}" if name in self.lists or name in ("name", "area", "floor") else name

    def add(self, name: str, body: Node, place: Place, intent: str | None = None) -> str:
        key = name if name not in self.unit.rules else f"{name}~{len(self.unit.rules)}"
        self.unit.rules[key] = Rule(name, body, place, intent, self.language)
        return key

    def once(self, identity: tuple[Any, ...], name: str, place: Place, build: Callable[[], Node]) -> str:
        if identity not in self.built:
            self.built[identity] = self.add(name, build(), place)
        return self.built[identity]


class _Block:
    """The rules, lists and context that one block of sentences sees."""

    def __init__(self, file: _File, data: Yaml | None) -> None:
        self.file = file
        self.lists = file.lists | (data.section("lists") if data else {})
        self.rules = file.rules | (data.section("expansion_rules") if data else {})
        self.required, self.excluded = (
            {key: value.value() for key, value in data.section(name).items()} if data else {}
            for name in ("requires_context", "excludes_context")
        )
        self.keys: dict[tuple[str, str], str] = {}
        self.open: list[tuple[str, str]] = []

    def convert(self, source: Yaml) -> Node:
        return self.file.template(source).convert(self, self.file.unspaced)

    def inline(self, name: str) -> Template | None:
        return self.file.template(self.rules[name]) if name in self.rules else None

    def rule_key(self, name: str, place: Place) -> str:
        if name not in self.rules:
            return name if name.startswith(BUILTIN) else f"<{name}>"
        source = self.rules[name]

        def build() -> str:
            identity = (id(source.node), name, *self.needs(source))
            return self.file.once(identity, self.file.rule_name(name), source.place, lambda: self.convert(source))

        return self.resolve(("<>", name), place, build)

    def list_key(self, name: str, place: Place) -> str:
        if name.startswith(BUILTIN):
            return name
        if (inline := ListReference(f"{name}:_").get_inline_range()) is not None:
            numbers = _numbers(*inline, place)
            return self.file.once((name,), name, place, lambda: range_body(numbers, self.file.language, place))
        if name not in self.lists:  # Home Assistant supplies such lists when it runs.
            return self.file.once((name,), name, place, lambda: VOID)
        return self.resolve(("{}", name), place, lambda: self.build_list(name, self.lists[name]))

    def holds_names(self, name: str) -> bool:
        if name in self.lists:
            return self.lists[name].members().keys() & {"values", "range", "wildcard"} == {"values"}
        return not name.startswith(BUILTIN) and ".." not in name

    def joined_key(self, name: str, prefix: str, suffix: str, place: Place) -> str:
        """Return the key of a copy of a list that has letters joined to each name."""

        def build() -> Node:
            items = []
            for text, fields in self.kept(self.lists[name].member("values")) if name in self.lists else ():
                out = fields["out"].value() if "out" in fields else None
                spellings = self.file.template(text).spellings() if _has_syntax(text.text()) else [text.text()]
                items += [list_item(each.strip(), out, prefix, suffix) for each in spellings]
            return Choice(tuple(items))

        source = self.file.unit.rules[plain_key := self.list_key(name, place)]
        key = self.file.once((plain_key, prefix, suffix), name, source.place, build)
        self.file.unit.rules[key].prefix, self.file.unit.rules[key].suffix = prefix, suffix
        return key

    def resolve(self, item: tuple[str, str], place: Place, build: Callable[[], str]) -> str:
        if item not in self.keys:
            if item in self.open or len(self.open) > MAX_NESTING // 5:
                cause = f"{item[0][0]}{item[1]}{item[0][1]} leads back to itself, or rules are nested too deeply"
                raise K2garbError(cause, place, f"Use at most {MAX_NESTING // 5} levels, with no recursion")
            self.open.append(item)
            self.keys[item] = build()
            self.open.pop()
        return self.keys[item]

    def needs(self, source: Yaml) -> list[str]:
        """Return the keys of the rules and lists that a template uses."""
        return [
            self.rule_key(ref.rule_name, source.place)
            if isinstance(ref, RuleReference)
            else self.list_key(ref.list_name, source.place)
            for ref in references(self.file.template(source).expression)
        ]

    def build_list(self, name: str, source: Yaml) -> str:
        fields, once = source.members(), self.file.once
        if "range" in fields:
            return once((id(source.node), name), name, source.place, lambda: self.numbers(fields["range"]))
        if "values" not in fields:
            if "wildcard" not in fields:
                raise K2garbError(f"The list {name} has no content", source.place, "Give values, range or wildcard")
            return once((id(source.node), name), name, source.place, lambda: Wildcard(optional=False))
        kept = self.kept(fields["values"])
        needs = [key for text, _ in kept if _has_syntax(text.text()) for key in self.needs(text)]
        identity = (id(source.node), name, tuple(map(id, kept)), *needs)
        return once(identity, name, source.place, lambda: Choice(tuple(self.value(*entry) for entry in kept)))

    def kept(self, values: Yaml) -> list[tuple[Yaml, dict[str, Yaml]]]:
        entries = self.file.entries(values)
        return [e for e in entries if e[0].text().strip() and ("context" not in e[1] or self.allows(e[1]["context"]))]

    def allows(self, context: Yaml) -> bool:
        """Tell whether a list value suits this block. Context that only the caller can give is assumed."""
        if not self.required and not self.excluded:
            return True
        given = {key: value.value() for key, value in context.members().items()}
        return bool(check_required_context(self.required, given, True) and check_excluded_context(self.excluded, given))

    def value(self, text: Yaml, fields: dict[str, Yaml]) -> Node:
        node = self.convert(text) if _has_syntax(text.text()) else Token(" ".join(text.text().split()), text.place)
        out = fields["out"].value() if "out" in fields else None
        return node if out is None else Series((node, Tag(out, "literal")))

    def numbers(self, source: Yaml) -> Node:
        fields = source.members()
        step = int(fields["step"].number()) if "step" in fields else 1
        numbers = _numbers(int(source.member("from").number()), int(source.member("to").number()), step, source.place)
        fractions = fields["fractions"].text() if "fractions" in fields else None
        if fractions and fractions not in _FRACTIONS:
            raise K2garbError(f"There are no fractions {fractions!r}", source.place, "Use halves or tenths")
        language = language_of(fields["words_language"].text()) if "words_language" in fields else self.file.language
        multiplier = repr(fields["multiplier"].number()) if "multiplier" in fields else "1"
        return range_body(numbers, language, source.place, _FRACTIONS.get(fractions or "", ()), multiplier)


def _has_syntax(text: str) -> bool:
    return not text.replace(" ", "").isalnum() and bool(is_template(text))


def _numbers(first: int, last: int, step: int, place: Place) -> range:
    if first > last or step < 1:
        raise K2garbError("The range holds no number", place, "Count upwards, with a step of 1 or more")
    return range(first, last + 1, step)
