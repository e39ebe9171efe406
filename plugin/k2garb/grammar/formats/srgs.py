"""What the XML and ABNF forms of SRGS share: declarations, references, tags and repeats."""

import os
import re
from urllib.parse import parse_qsl, unquote

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.scanner import SPECIAL, token
from k2garb.grammar.formats.sisr import mark_slots
from k2garb.grammar.references import MAX_REPEAT
from k2garb.grammar.semantics.script import is_script
from k2garb.grammar.tree import BUILTIN, NULL, Node, Ref, Repeat, Rule, Series, Tag, Token, series

_MEDIA_TYPES = {"application/srgs": "abnf", "application/srgs+xml": "xml"}
_KEYS = {"star": "*", "pound": "#"}
# Nuance's tags set a rule's properties without naming ``out``.
_NUANCE_KEY = re.compile(r"""\b([A-Za-z_]\w*)\s*=\s*("[^"\\\n]*"|'[^'\\\n]*'|-?\d+(?:\.\d+)?\b|true|false)\s*;?""")


class Document:
    """Builds one SRGS file's unit. The reader gives all declarations before the first rule."""

    def __init__(self, unit: GrammarFile, opener: Opener) -> None:
        self.unit, self.opener = unit, opener
        self.declared: dict[str, tuple[str, Place]] = {}
        self.external: list[tuple[Ref, str | None]] = []
        self.header_tags: list[Node] = []
        self.variables: set[str] = set()

    def declare(self, name: str, value: str, place: Place) -> None:
        """Record ``language``, ``mode``, ``root``, ``tag-format``, ``base`` or ``meta base``."""
        if name in self.declared:
            raise K2garbError(f"The {name} is declared twice", place, "Remove one")
        if name == "mode":
            if value not in ("voice", "dtmf"):
                raise K2garbError(f"There is no mode {value!r}", place, "Use voice or dtmf")
            self.unit.mode = value
        self.declared[name] = value, place

    def setting(self, name: str) -> str:
        return self.declared[name][0] if name in self.declared else ""

    def define(self, name: str, body: Node, public: bool, place: Place) -> None:
        if name in SPECIAL:
            raise K2garbError(f"{name} is a special rule, and cannot be defined", place, "Rename it")
        self.variables.clear()
        self.unit.define(Rule(name, body, place, name))
        if public:
            self.unit.public.add(name)

    def token(self, text: str, place: Place) -> Node:
        text = " ".join(text.split())
        if self.unit.mode == "voice":
            return token(text, place)
        keys = "".join(_KEYS.get(word, word) for word in text.split())
        if not re.fullmatch("[0-9A-D*#]+", keys):
            raise K2garbError(f"{text!r} is not a DTMF key", place, "Use 0-9, A-D, * and #, or the mode voice")
        return series(Token(key, place) for key in keys)

    def tag(self, text: str, place: Place) -> Tag:
        form = self.setting("tag-format")
        if "literal" not in form and is_script(text, self.variables):
            return Tag(text, "script", place)
        if "swi-semantics" in form and not _NUANCE_KEY.sub("", text).strip():
            return Tag(_NUANCE_KEY.sub(r"out.\1=\2;", text), "script", place)
        if "literal" in form or (not form and re.fullmatch(r"[\w\s.:'-]+", text)):
            return Tag(text.strip(), "literal", place)
        return Tag(text, "opaque", place)

    def reference(self, uri: str, media_type: str | None, place: Place) -> Ref:
        if uri.startswith("#"):
            return Ref(self.unit.prefix + uri[1:], place)
        if uri.startswith(("builtin:", BUILTIN)):
            return Ref(_builtin_key(uri), place, f"<{uri}>")
        self.external.append((Ref(uri, place), media_type))
        return self.external[-1][0]

    def finish(self) -> None:
        unit = self.unit
        if unit.mode == "voice" and not self.setting("language") and not unit.locale:
            remedy = "Add the line 'language en-US;'" if unit.format == "abnf" else 'Add xml:lang="en-US" to <grammar>'
            raise K2garbError("The grammar declares no language", Place(unit.path, 1, 1), remedy)
        if unit.mode == "voice" and self.setting("language"):
            if unit.prefix:
                unit.locale = None  # A grammar may refer to rules in another language.
            unit.declare_locale(*self.declared["language"])
        for rule in unit.rules.values():
            rule.language = unit.language
        if "root" in self.declared:
            unit.root, place = self.declared["root"]
            if unit.root not in unit.rules:
                raise K2garbError(f"The root rule {unit.root} is not defined", place, "Define it, or name another")
        unit.roots = [unit.root] if unit.root else [name for name in unit.rules if name in unit.public]
        for ref, media_type in self.external:
            self._resolve(ref, media_type, ref.place or Place(unit.path))
        if self.header_tags and unit.roots:
            root = unit.rules[unit.roots[0]]
            root.body = Series((root.body, Repeat(Series(tuple(self.header_tags)), 0, 0)))
        if not unit.prefix.startswith(BUILTIN):
            mark_slots(unit)

    def _resolve(self, ref: Ref, media_type: str | None, place: Place) -> None:
        uri, base = ref.key, self.setting("base") or self.setting("meta base")
        if not re.match(r"\w\w+:|/", uri):
            uri = base[: base.rfind("/") + 1] + uri
        address, _, name = uri.partition("#")
        local = re.sub("^file:(//(localhost)?(?=/))?", "", address)
        if re.match(r"\w\w+:|[/\\]{2}", local):
            remedy = "Save that grammar beside this one, and refer to it by its file name"
            raise K2garbError(f"{address} is not a local file, and nothing is fetched", place, remedy)
        path = os.path.normpath(os.path.join(os.path.dirname(self.unit.path), unquote(local)))
        other = self.opener(path, f"{os.path.basename(path)}#", place)
        if media_type and _MEDIA_TYPES.get(media_type.partition(";")[0].strip()) != other.format:
            raise K2garbError(f"{path} is not of the type {media_type}", place, "Correct the type, or drop it")
        if other.mode != self.unit.mode:
            raise K2garbError(f"{path} has the mode {other.mode}", place, "Give both grammars the same mode")
        if not name and other.root is None:
            raise K2garbError(f"{path} declares no root", place, f"Name one of its rules: {address}#rule")
        ref.key = other.exported(name, place) if name else f"{other.prefix}{other.root}"
        ref.label = f"<{uri}>"


def repeat(item: Node, count: str, chance: str | None, place: Place) -> Node:
    """Repeat an item by a count such as ``3``, ``1-5`` or ``2-``."""
    found = re.fullmatch(r"([0-9]{1,30})\s*(-\s*([0-9]{1,30})?)?", count.strip())
    if not found:
        raise K2garbError(f"{count[:40]!r} is not a repeat count", place, "Write it like 3, 1-5 or 2-")
    low = int(found[1])
    high = int(found[3]) if found[3] else None if found[2] else low
    if max(low, high or 0) > MAX_REPEAT:
        raise K2garbError(f"A repeat count is over {MAX_REPEAT}", place, "Lower it, or leave the end open: 1-")
    if high is not None and high < low:
        raise K2garbError(f"The repeat {count.strip()} counts down", place, "Put the smaller number first")
    if chance is not None and not re.fullmatch(r"0*\.[0-9]+|0+\.?|0*1(\.0*)?", chance.strip()):
        raise K2garbError(f"{chance[:40]!r} is not a probability", place, "Use a number from 0 to 1")
    if high == 0:
        return NULL
    parts = item.items if isinstance(item, Series) else (item,)
    if all(isinstance(part, Tag) for part in parts):
        return item  # The standard counts any repetition of tags alone as one.
    return Repeat(item, low, high, 0.5 if chance is None else float(chance))


def _builtin_key(uri: str) -> str:
    """Turn VoiceXML's ``builtin:grammar/digits?length=4`` into ``builtin.digits.4..4``."""
    name, _, query = re.sub("^builtin[.:](grammar/|dtmf/)?", "", uri).partition("?")
    options = dict(parse_qsl(query.replace(";", "&")))
    if name == "digits" and options:
        length = options.get("length")
        name += f".{length or options.get('minlength', 1)}..{length or options.get('maxlength', 20)}"
    return BUILTIN + {"boolean": "yes_no"}.get(name, name)
