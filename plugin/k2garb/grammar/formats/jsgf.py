"""JSGF 1.0, with slots in tags and ``<GARBAGE>``."""

import os
import re
from dataclasses import replace
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.scanner import SPECIAL, Scanner, token
from k2garb.grammar.formats.sisr import mark_slots
from k2garb.grammar.references import MAX_NESTING
from k2garb.grammar.semantics.script import is_script
from k2garb.grammar.tree import BUILTIN, Node, Ref, Repeat, Rule, Series, Slot, Tag, Token, optional


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    _Reader(text, unit, opener).read()


class _Reader(Scanner):
    # A comment may open with "/ *": other readers skip it, so working grammars have it.
    LEXEME = re.compile(
        r"""\s*(?: //[^\n]* | /[ ]*\*.*?\*/ | (?P<header>\#(?i:JSGF)\b[^;\n]*)
        | (?P<rule><[^<>\n]*>) | (?P<quoted>"(?:[^"\\\n]|\\.)*") | (?P<tag>\{(?:[^}\\]|\\.)*\})
        | (?P<unclosed>/\*|["{<]) | (?P<weight>/[^/\n]*/)
        | (?P<word>[^\s=;|*+<>()\[\]{}/]+) | (?P<mark>\S) | \Z)""",
        re.VERBOSE | re.DOTALL,
    )

    def __init__(self, text: str, unit: GrammarFile, opener: Opener) -> None:
        super().__init__(text, Place(unit.path))
        self.unit, self.opener = unit, opener
        self.name = ""
        self.refs: list[Ref] = []
        self.grammars: dict[str, GrammarFile] = {}
        self.imported: dict[str, set[str]] = {}
        self.scripted = False
        self.variables: set[str] = set()

    def read(self) -> None:
        if self.kind == "header":
            place = self.place()
            self.unit.declare_locale("".join(self.advance().split()[3:4]), place)
            self.take(";")
        if self.text == "grammar" and self.take("word"):
            self.name = self.expect("word", "the grammar's name")
            self.unit.name = self.name.rpartition(".")[2]
            self.expect(";")
        while self.kind:
            if self.text == "import" and self.take("word"):
                self.import_rules()
            elif not self.take(";"):
                self.rule()
        for ref in self.refs:
            ref.key = self.resolve(ref.key, ref.place or self.origin)
        if self.scripted:
            mark_slots(self.unit)

    def rule(self) -> None:
        public = self.text == "public" and self.take("word")
        place = self.place()
        name = self.expect("rule", "a rule's name", "A rule looks like: public <name> = words;")[1:-1].strip()
        if name in ("", "NULL", "VOID"):
            raise K2garbError(f"A rule cannot be named <{name}>", place, "Rename it")
        self.expect("=")
        self.variables.clear()
        self.unit.define(Rule(name, self.alternatives(), place, name, self.unit.language))
        self.expect(";")
        if public:
            self.unit.public.add(name)
            self.unit.roots.append(name)

    def import_rules(self) -> None:
        place = self.place()
        grammar, _, name = self.expect("rule", "<grammar.rule> or <grammar.*>")[1:-1].strip().rpartition(".")
        self.expect(";")
        if not grammar:
            raise K2garbError("The import names no grammar", place, "Write import <grammar.rule>;")
        if grammar == self.name or f"{grammar}.".startswith(BUILTIN):
            return
        if (path := self.find(grammar)) is None:
            remedy = f"Save it as {grammar.rpartition('.')[2]}.gram beside this file, or in a folder of JSGF_PATH"
            raise K2garbError(f"Cannot find the grammar {grammar}", place, remedy)
        other = self.opener(path, f"{grammar}.", place)
        self.grammars[grammar] = self.grammars[grammar.rpartition(".")[2]] = other
        for each in other.public if name == "*" else [name]:
            self.imported.setdefault(each, set()).add(other.exported(each, place))

    def find(self, grammar: str) -> str | None:
        """Look for ``a.b`` as a/b, a.b or b: beside this file, at its package's top, and in JSGF_PATH."""
        parts = grammar.split(".")
        if not all(re.fullmatch(r"[\w$-]+", part) for part in parts):
            return None
        here = Path(self.unit.path).parent
        top = here.joinpath(*[".."] * self.name.count("."))
        others = [Path(name) for name in os.environ.get("JSGF_PATH", "").split(os.pathsep) if name]
        for folder in [here, top, *others]:
            for stem in ("/".join(parts), grammar, parts[-1]):
                for suffix in (".gram", ".jsgf"):
                    if os.path.isfile(path := os.path.normpath(Path(folder, stem + suffix))):
                        return path
        return None

    def resolve(self, name: str, place: Place) -> str:
        """Return the key that a reference means. Local rules win over imported ones."""
        grammar, _, short = name.rpartition(".")
        if name in self.unit.rules:
            return self.unit.prefix + name
        if name.startswith(BUILTIN):
            return name
        if grammar and grammar in (self.name, self.name.rpartition(".")[2]):
            return self.unit.prefix + short
        if grammar in self.grammars:
            return self.grammars[grammar].exported(short, place)
        if grammar and (path := self.find(grammar)):
            return self.opener(path, f"{grammar}.", place).exported(short, place)
        keys = sorted(self.imported.get(name, [self.unit.prefix + name]))
        if len(keys) > 1:
            raise K2garbError(f"<{name}> could be <{'> or <'.join(keys)}>", place, "Write its full name")
        return keys[0]

    def item(self) -> Node:
        node, kind = self.primary()
        for _ in range(MAX_NESTING):
            if self.kind not in ("*", "+", "tag"):
                return node
            place, text = self.place(), self.advance()
            if text in "*+":
                node, kind = Repeat(node, int(text == "+"), None), text
            elif kind == "[" and isinstance(node, Repeat):
                # A tag on an optional part counts only when that part is said.
                node = replace(node, item=self.tagged(node.item, text, place))
            else:
                node = self.tagged(node, text, place)
        raise self.error(f"One item has more than {MAX_NESTING} tags and repeats", "Remove some")

    def primary(self) -> tuple[Node, str]:
        place, kind = self.place(), self.kind
        if kind == "word":
            return token(self.advance(), place), kind
        if kind == "quoted":
            return Token(" ".join(re.sub(r"\\(.)", r"\1", self.advance()[1:-1]).split()), place), kind
        if kind == "(":
            return self.group(")"), kind
        if kind == "[":
            return optional(self.group("]")), kind
        if kind != "rule":
            remedy = "End the rule before this one with ';'" if kind == "=" else "Remove it, or put it in quotes"
            raise self.unexpected("a word or a rule", remedy)
        name = self.advance()[1:-1].strip()
        if name in SPECIAL:
            return SPECIAL[name], kind
        self.refs.append(Ref(name, place))
        return self.refs[-1], kind

    def tagged(self, node: Node, text: str, place: Place) -> Node:
        """Attach a tag. ``{name}`` and ``{name=value}`` fill a slot, and others set the rule's value."""
        text = re.sub(r"\\([\\{}])", r"\1", text[1:-1]).strip()
        first = re.match(r"\$|\w*", text)
        if first and first[0] in ("out", "var", "$", *self.variables) and is_script(text, self.variables):
            self.scripted = True
            return Series((node, Tag(text, "script", place)))
        if slot := re.fullmatch(r"""((?!\d)\w[\w-]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^=;"]+));?)?""", text):
            return Slot(node, slot[1], next((value for value in slot.groups()[1:] if value is not None), None))
        if re.fullmatch(r"[-+]?\w[\w .:'-]*", text) and "this." not in text:
            return Series((node, Tag(text, "literal", place)))
        return Series((node, Tag(text, "opaque", place)))
