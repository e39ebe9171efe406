"""The common subset of SISR scripts, read into plain functions. No script engine runs.

A script is statements ``target = E`` or ``target += E``, parted by ``;`` or line ends. A target is ``out``,
``out.a.b`` or a variable. E is built from strings, numbers, booleans, object literals, those targets,
``rules.x``, ``rules.latest()``, ``meta.x.text``, ``+ - * /``, brackets and a few conversions.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from k2garb.grammar.semantics.values import MAX_VALUE, Scope, bounded_copy, calculate, member, to_number, to_text

MAX_TOKENS = 2000

_LEXEME = re.compile(
    r"""\s+|//.*|/\*(?s:.*?)\*/|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+\.?\d*|\.\d+|[\w$]+|\+=|\S)"""
)
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


Expression = Callable[[Scope], Any]


class Statement(NamedTuple):
    """An assignment. ``source`` is its right-hand side, without white space."""

    target: tuple[str, ...]
    value: Expression
    source: str


class _Script(NamedTuple):
    """``declared`` has the variables of its own ``var`` statements, and ``free`` those that it takes for granted."""

    statements: tuple[Statement, ...]
    declared: frozenset[str]
    free: frozenset[str]


def read_script(source: str) -> tuple[Statement, ...]:
    """Return a script's statements; there are none if it is outside the subset."""
    return script.statements if (script := _parse(source)) else ()


def is_script(source: str, variables: set[str]) -> bool:
    """Tell whether a tag is in the subset, given its rule's earlier ``variables``. If so, add its own to them."""
    script = _parse(source)
    if script is None or not script.free <= variables:
        return False
    variables |= script.declared
    return True


def assigned_intents(source: str) -> list[str]:
    """Return the constants that a script gives to ``out.intent``, alone or in an object."""
    found = []
    for target, expression, _ in read_script(source):
        if target in (("out",), ("out", "intent")):
            found.append(member(expression(Scope(lambda name: "")), ("intent",)[len(target) - 1 :]))
    return [name for name in found if isinstance(name, str) and name]


@lru_cache(maxsize=4096)
def _parse(source: str) -> _Script | None:
    try:
        reader = _Reader(source)
        return _Script(reader.statements(), frozenset(reader.declared), frozenset(reader.free))
    except (ValueError, RecursionError):
        return None


def run_script(source: str, scope: Scope) -> None:
    for target, expression, _ in read_script(source):
        value = bounded_copy(expression(scope), [MAX_VALUE], 0)
        holder = scope.variables
        for name in target[:-1]:
            if not isinstance(holder.get(name), dict):
                holder[name] = {}
            holder = holder[name]
        holder[target[-1]] = value


def _operation(sign: str, left: Expression, right: Expression) -> Expression:
    return lambda scope: calculate(sign, left(scope), right(scope))


def _variable(path: tuple[str, ...]) -> Expression:
    return lambda scope: member(scope.variables, path)


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "String": to_text,
    "Number": to_number,
    "parseFloat": to_number,
    "parseInt": lambda value: None if (number := to_number(value)) is None else int(number),
}


class _Reader:
    def __init__(self, source: str) -> None:
        self.rest = ["", *reversed([lexeme for lexeme in _LEXEME.findall(source) if lexeme])]
        self.declared = {"out"}
        self.free: set[str] = set()
        self.operators = 0
        if len(self.rest) > MAX_TOKENS:
            raise ValueError(source)

    def take(self, *expected: str) -> str | None:
        return self.rest.pop() if self.rest[-1] in expected else None

    def need(self, *lexemes: str) -> None:
        if not all(self.take(lexeme) for lexeme in lexemes):
            raise ValueError(lexemes)

    def name(self) -> str:
        if not re.fullmatch(r"(?!\d)[\w$]+|[\"'].*[\"']", self.rest[-1]):
            raise ValueError(self.rest[-1])
        return self.rest.pop().strip("\"'")

    def statements(self) -> tuple[Statement, ...]:
        found = []
        while self.rest[-1]:
            if self.take(";"):
                continue
            if not self.take("var"):
                found.append(self.assignment(self.variable()))
                continue
            while True:
                self.declared.add(name := self.name())
                found += [self.assignment((name,))] if self.rest[-1] == "=" else []
                if not self.take(","):
                    break
        return tuple(found)

    def assignment(self, target: tuple[str, ...]) -> Statement:
        before = self.rest.copy()
        if self.take("+="):
            value = _operation("+", _variable(target), self.sum())
        else:
            self.need("=")
            value = self.sum()
        return Statement(target, value, "".join(reversed(before[len(self.rest) :])).removeprefix("="))

    def variable(self) -> tuple[str, ...]:
        name = "out" if self.take("$") else self.name()
        if name not in self.declared:
            self.free.add(name)
        return (name, *self.path())

    def path(self) -> tuple[str, ...]:
        names = []
        while opener := self.take(".", "["):
            if opener == "[" and self.rest[-1][:1] not in "\"'":
                raise ValueError(opener)
            names.append(self.name())
            if opener == "[":
                self.need("]")
        return tuple(names)

    def sum(self, signs: tuple[str, ...] = ("+", "-")) -> Expression:
        operand = self.atom if "*" in signs else lambda: self.sum(("*", "/"))
        value = operand()
        while sign := self.take(*signs):
            value = _operation(sign, value, operand())
        return value

    def atom(self) -> Expression:
        self.operators += 1
        lexeme = self.rest[-1]
        if self.operators > 200 or not lexeme:
            raise ValueError(lexeme)
        if self.take("-"):
            return _operation("-", lambda scope: 0, self.atom())
        if self.take("(", *_CONVERSIONS):
            if lexeme != "(":
                self.need("(")
            convert, inner = _CONVERSIONS.get(lexeme, lambda value: value), self.sum()
            if lexeme == "parseInt" and self.take(","):
                self.need("10")
            self.need(")")
            return lambda scope: convert(inner(scope))
        if self.take("{"):
            return self.object()
        if self.take("new"):
            self.need("Object", "(", ")")
            return lambda scope: {}
        if lexeme in ("rules", "meta") or (lexeme[0] == "$" and lexeme != "$"):
            return self.rule(self.rest.pop())
        if lexeme == "$" or (lexeme.isidentifier() and lexeme not in _CONSTANTS):
            return _variable(self.variable())
        constant = self.constant(self.rest.pop())
        return lambda scope: constant

    def constant(self, lexeme: str) -> Any:
        if lexeme[0] in "\"'" and len(lexeme) > 1:
            return re.sub(
                r"\\(?:u([0-9a-cefA-CEF][0-9a-fA-F]{3})|(.))",
                lambda escape: chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2]),
                lexeme[1:-1],
            )
        return _CONSTANTS[lexeme] if lexeme in _CONSTANTS else Fraction(lexeme[:200])

    def object(self) -> Expression:
        members = {}
        while not self.take("}"):
            name = self.name()
            self.need(":")
            members[name] = self.sum()
            self.take(",")
        return lambda scope: {name: value(scope) for name, value in members.items()}

    def rule(self, head: str) -> Expression:
        """Read ``rules.x.a``, ``rules.latest()``, ``meta.x.text``, or the older ``$x`` and ``$$``."""
        path = (head[1:].strip("$"), *self.path()) if head[0] == "$" else self.path()
        if not path:
            raise ValueError(head)
        name, path = path[0], path[1:]
        if name in ("latest", "current") and not path and self.take("("):
            self.need(")")
            path = self.path()
            if (head, name, path) == ("meta", "current", ("text",)):
                return lambda scope: scope.said(None)
            if name == "current":
                raise ValueError(name)
            name = ""
        if head != "meta":
            return lambda scope: member(scope.rules.get(name or scope.latest or ""), path)
        if path != ("text",):
            raise ValueError(path)
        return lambda scope: scope.said(name or scope.latest or "")
