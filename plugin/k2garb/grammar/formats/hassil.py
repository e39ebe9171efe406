"""Home Assistant's intents as rules. The ``hassil`` package reads each template.

hassil checks context after matching. Here it is compiled in: a list has a copy for each condition on its values, and a
sentence that needs the caller's context calls a silent rule such as ``context.area``.
"""

from collections.abc import Callable, Collection
from typing import Any

from hassil import ListReference, RuleReference
from hassil.util import is_template

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.formats.hassil_files import DataBlock, IntentSet
from k2garb.grammar.formats.hassil_lists import SlotList, Value, inclusive_range
from k2garb.grammar.formats.hassil_templates import Template
from k2garb.grammar.lists import CONTEXT, HOME_LISTS, PLACES, allows, context_body, list_item, with_copied_context
from k2garb.grammar.ranges import range_body
from k2garb.grammar.references import MAX_NESTING
from k2garb.grammar.tree import BUILTIN, Choice, Condition, Node, Ref, Role, Rule, Series, Tag, Token, Wildcard
from k2garb.text.spoken import UNSPACED


def read_hassil(intents: IntentSet, unit: GrammarFile) -> None:
    unit.declare_locale(intents.language, Place(unit.path))
    unit.skip_words, unit.is_hassil = intents.skip_words, True
    shared = _Shared(intents, unit)
    ranks = {name: rank for rank, name in enumerate(sorted(intents.intents), 1)}
    for name, blocks in intents.intents.items():
        place = intents.places[name]
        published, custom = (
            [sentence for block in blocks if block.custom == is_custom for sentence in shared.sentences(block)]
            for is_custom in (False, True)
        )
        body = Choice(tuple(published))
        if custom:
            own = Ref(shared.add(f"custom.{name}", Choice(tuple(custom)), place, role="custom"), place)
            body = Choice((own, *published), (len(custom), *[1.0] * len(published)))
        key = f"intent.{name}" if name in shared.lists or name in shared.rules else name
        unit.roots.append(shared.add(key, body, place, intent=name, rank=ranks[name]))
    everywhere = _Scope(shared, None, Condition({}, {}, {}))
    defined = {rule.name for rule in unit.rules.values()}
    for name in [name for name in shared.lists if name not in defined]:
        everywhere.list_key(name, shared.lists[name].place)
    for name in [name for name in shared.rules if shared.rule_name(name) not in defined]:
        everywhere.rule_key(name, shared.rules[name].place)


class _Shared:
    """What all blocks share. A rule or list is built again only where a block changes what it means."""

    def __init__(self, intents: IntentSet, unit: GrammarFile) -> None:
        self.unit = unit
        self.lists = {name: SlotList(name, definitions) for name, definitions in intents.lists.items()}
        self.rules = intents.rules
        self.unspaced = unit.language in UNSPACED or intents.ignore_whitespace
        self.templates: dict[int, Template] = {}
        self.built: dict[tuple[Any, ...], str] = {}
        self.scopes: dict[str, _Scope] = {}
        self.home_rules: dict[str, Yaml] = {}

    def sentences(self, block: DataBlock) -> list[Node]:
        if block.source.members().keys() & {"lists", "expansion_rules"}:
            return _Scope(self, block.source, block.condition).sentences(block)
        if (identity := repr(block.condition)) not in self.scopes:
            self.scopes[identity] = _Scope(self, None, block.condition)
        return self.scopes[identity].sentences(block)

    def template(self, source: Yaml) -> Template:
        if id(source.node) not in self.templates:
            self.templates[id(source.node)] = Template(source.text(), source.place)
        return self.templates[id(source.node)]

    def home_rule(self, name: str) -> Yaml:
        """Users' sentences rely on ``<name>``, ``<area>`` and ``<floor>``, which Home Assistant long defined."""
        if name not in self.home_rules:
            article = "[the] " if self.unit.language == "en" else ""
            self.home_rules[name] = Yaml.parse(f'"{article}{{{name}}}"', "<builtin>")
        return self.home_rules[name]

    def rule_name(self, name: str) -> str:
        """Lists keep the plain names, since they are what users replace."""
        return f"rule.{name}" if name in self.lists or name in HOME_LISTS else name

    def add(self, name: str, body: Node, place: Place, **fields: Any) -> str:
        key = name if name not in self.unit.rules else f"{name}~{len(self.unit.rules)}"
        self.unit.rules[key] = Rule(name, body, place, language=self.unit.language, **fields)
        return key

    def once(self, identity: tuple[Any, ...], name: str, place: Place, build: Callable[[], Node], **fields: Any) -> str:
        if identity not in self.built:
            self.built[identity] = self.add(name, build(), place, **fields)
        return self.built[identity]


class _Scope:
    """The rules and lists that a block of sentences sees, under its condition."""

    def __init__(self, shared: _Shared, data: Yaml | None, condition: Condition) -> None:
        self.shared, self.condition = shared, condition
        own = data.section("lists") if data else {}
        self.lists = shared.lists | {name: SlotList(name, [source]) for name, source in own.items()}
        self.rules = shared.rules | (data.section("expansion_rules") if data else {})
        self.keys: dict[tuple[str, str], str] = {}
        self.open: list[tuple[str, str]] = []
        self.used: dict[int, set[str]] = {}

    def sentences(self, block: DataBlock) -> list[Node]:
        tags = [Tag(block.slots, "literal"), *([Tag(block.response, "response")] if block.response else [])]
        sources = block.source.member("sentences").items()
        return [Series((self.sentence(each), *self.context_checks(each), *tags)) for each in sources]

    def sentence(self, source: Yaml) -> Node:
        template = self.shared.template(source)
        self.needs(source)  # Refuses recursion before anything follows it.
        used = self.lists_used(template)
        suppliers = ({name for name in used if key in self.supplied_by(name)} for key in self.condition.required)
        return template.convert(self, self.shared.unspaced, filter(None, suppliers))

    def convert(self, source: Yaml) -> Node:
        return self.shared.template(source).convert(self, self.shared.unspaced)

    def context_checks(self, source: Yaml) -> list[Node]:
        """Ask the caller for each key of the condition that none of the sentence's lists can give."""
        supplied = {key for name in self.lists_used(self.shared.template(source)) for key in self.supplied_by(name)}
        checks: list[Node] = []
        for key in sorted({*self.condition.required, *self.condition.excluded} - supplied):
            part, name = _restricted(self.condition, [key]), CONTEXT + key
            if (identity := (name, repr(part))) not in self.shared.built:
                self.shared.built[identity] = self.shared.add(
                    name, context_body(name, part), source.place, condition=part
                )
            checks.append(Ref(self.shared.built[identity], source.place))
        return checks

    def supplied_by(self, name: str) -> set[str]:
        """Return the keys of the condition that a list's values answer for."""
        keys = {*self.condition.required, *self.condition.excluded}
        if name in self.lists and name != "name":
            return keys & self.lists[name].context_keys
        if name in PLACES or not self.holds_names(name):
            return set()
        return keys - (set(PLACES) - (self.lists[name].context_keys if name in self.lists else set()))

    def lists_used(self, template: Template) -> set[str]:
        if id(template) not in self.used:
            names = self.used[id(template)] = set()
            for ref in template.references:
                if isinstance(ref, ListReference):
                    names.add(ref.list_name)
                elif inner := self.inline(ref.rule_name):
                    names |= self.lists_used(inner)
        return self.used[id(template)]

    def rule_source(self, name: str) -> Yaml | None:
        return self.rules.get(name) or (self.shared.home_rule(name) if name in HOME_LISTS else None)

    def inline(self, name: str) -> Template | None:
        source = self.rule_source(name)
        return self.shared.template(source) if source else None

    def rule_key(self, name: str, place: Place) -> str:
        if (source := self.rule_source(name)) is None:
            return name if name.startswith(BUILTIN) else f"<{name}>"

        def build() -> str:
            identity = (id(source.node), name, *self.needs(source))
            return self.shared.once(identity, self.shared.rule_name(name), source.place, lambda: self.convert(source))

        return self.resolve(("<>", name), place, build)

    def list_key(self, name: str, place: Place) -> str:
        if name.startswith(BUILTIN):
            return name
        return self.resolve(("{}", name), place, lambda: self.build_list(name, place))

    def holds_names(self, name: str) -> bool:
        if name in self.lists:
            return self.lists[name].kind == "values"
        return not name.startswith(BUILTIN) and ".." not in name

    def joined_key(self, name: str, prefix: str, suffix: str, place: Place) -> str:
        """Return the key of a copy of a list that has letters joined to each name."""
        plain = self.shared.unit.rules[plain_key := self.list_key(name, place)]

        def build() -> Node:
            items = []
            for value in self.allowed(name, plain.condition):
                text = value.text.text()
                for spelling in self.shared.template(value.text).spellings() if _has_syntax(text) else [text]:
                    items.append(
                        _in_context(list_item(spelling.strip(), value.out, prefix, suffix), plain.condition, value)
                    )
            return Choice(tuple(items))

        fields = {"prefix": prefix, "suffix": suffix, "condition": plain.condition, "role": plain.role}
        return self.shared.once((plain_key, prefix, suffix), name, plain.place, build, **fields)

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
            for ref in self.shared.template(source).references
        ]

    def build_list(self, name: str, place: Place) -> str:
        once, language, source = self.shared.once, self.shared.unit.language, self.lists.get(name)
        if (inline := ListReference(f"{name}:_").get_inline_range()) is not None:
            numbers = inclusive_range(*inline, place)
            return once((name,), name, place, lambda: range_body(numbers, language, place), role="list")
        if source and source.kind == "range":
            return once((source, name), name, source.place, lambda: source.numbers(language), role="list")
        if source and source.kind == "wildcard":
            return once((source, name), name, source.place, lambda: Wildcard(optional=False), role="wildcard")
        condition = _restricted(self.condition, keys) if (keys := self.supplied_by(name)) else None
        values = self.allowed(name, condition)
        needs = [key for value in values if _has_syntax(value.text.text()) for key in self.needs(value.text)]
        role: Role = "name" if name == "name" else "list"

        def build() -> Node:
            return Choice(tuple(_in_context(self.value(each), condition, each) for each in values))

        identity = (source, name, repr(condition), *needs)
        return once(identity, name, source.place if source else place, build, condition=condition, role=role)

    def allowed(self, name: str, condition: Condition | None) -> list[Value]:
        values = self.lists[name].values if name in self.lists else []
        return [value for value in values if allows(condition, value.context)] if condition else values

    def value(self, value: Value) -> Node:
        text = value.text.text()
        node = self.convert(value.text) if _has_syntax(text) else Token(" ".join(text.split()), value.text.place)
        return node if value.out is None else Series((node, Tag(value.out, "literal")))


def _in_context(node: Node, condition: Condition | None, value: Value) -> Node:
    return with_copied_context(node, condition, value.context) if condition else node


def _restricted(condition: Condition, keys: Collection[str]) -> Condition:
    parts: tuple[dict[str, Any], ...] = condition
    return Condition(*({key: part[key] for key in sorted(part) if key in keys} for part in parts))


def _has_syntax(text: str) -> bool:
    return not text.replace(" ", "").isalnum() and bool(is_template(text))
