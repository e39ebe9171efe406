"""A grammar as railroad diagrams in one SVG."""

from html import escape
from typing import Any

import railroad

from k2garb.errors import K2garbError
from k2garb.grammar.grammar import Grammar
from k2garb.grammar.references import outline
from k2garb.grammar.tools.state_elimination import as_expression
from k2garb.grammar.tree import BUILTIN, Choice, Network, Node, Ref, Repeat, Rule, Series, Slot, Tag, Token

MAX_ALTERNATIVES = 30
MAX_BOXES = 20_000
_ROW_WIDTH = 1100
_TITLE_HEIGHT = 28
_STYLE = """
svg { background: #fff }
path, rect { stroke: #333; stroke-width: 1.5; fill: none }
text { font: 14px monospace; text-anchor: middle; fill: #111 }
text.comment { font: italic 12px monospace }
text.title { font: bold 15px sans-serif; text-anchor: start }
.terminal rect { fill: #e3f4e1 }
.non-terminal rect { fill: #e0ebfa }
rect.group-box { stroke: #b5651d; stroke-dasharray: 6 3 }
"""


def draw_grammar(grammar: Grammar) -> str:
    """Return an SVG with a diagram for each rule in use, roots first. Long choices are cut short."""
    tree, painter = grammar.tree, _Painter(grammar)
    keys = dict.fromkeys([*tree.roots, *grammar.program.reached(tree.roots)])
    parts: list[str] = []
    width = height = 0.0
    for key in keys:
        rule = tree.rules[key]
        if key.startswith(BUILTIN) and key not in tree.roots:
            continue
        diagram = railroad.Diagram(painter.rule(rule)).format()
        title = _printable(f"{rule.name} (start)" if key in tree.roots else rule.name)
        parts.append(f'<text class="title" x="20" y="{height + _TITLE_HEIGHT:.0f}">{escape(title)}</text>')
        diagram.attrs["y"] = f"{height + _TITLE_HEIGHT:.0f}"
        diagram.writeSvg(parts.append)
        width = max(width, float(diagram.attrs["width"]), 10 * len(title) + 40)
        height += _TITLE_HEIGHT + float(diagram.attrs["height"])
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}><style>{_STYLE}</style>{"".join(parts)}</svg>\n'


def _printable(text: object) -> str:
    line = "".join(filter(str.isprintable, " ".join(str(text).split()))).replace("]]>", "]] >")
    return line if len(line) <= 80 else line[:79] + "…"


class _Painter:
    def __init__(self, grammar: Grammar) -> None:
        self.rules = grammar.tree.rules
        self.current = grammar.main_rule
        self.boxes = 0

    def rule(self, rule: Rule) -> Any:
        self.current = rule
        if any(tag.kind == "number" for tag in outline(rule).tags):
            return railroad.NonTerminal("a range of numbers")
        try:
            return self.node(rule.body)
        except RecursionError:
            raise self.too_large() from None

    def too_large(self) -> K2garbError:
        return K2garbError("The grammar is too large to draw", self.current.place, "Draw a part of it, with --rule")

    def node(self, node: Node) -> Any:
        self.boxes += 1
        if self.boxes > MAX_BOXES:
            raise self.too_large()
        if isinstance(node, Token):
            return railroad.Terminal(_printable(node.text))
        if isinstance(node, Ref):
            return railroad.NonTerminal(_printable(self.rules[node.key].name))
        if isinstance(node, Tag):
            text = node.content if isinstance(node.content, dict) else f"{{{node.content}}}"
            return railroad.Comment(_printable(text)) if text else railroad.Skip()
        if isinstance(node, Slot):
            label = node.name if node.value is None else f"{node.name}={node.value}"
            return railroad.Group(self.node(node.item), _printable(label))
        if isinstance(node, Series):
            return self.series(node)
        if isinstance(node, Choice):
            return self.choice(node)
        if isinstance(node, Repeat):
            return self.repeat(node)
        if isinstance(node, Network):
            if (expression := as_expression(node, 10 * MAX_BOXES)) is None:
                raise self.too_large()
            return self.node(expression)
        return railroad.NonTerminal("any words")

    def series(self, node: Series) -> Any:
        rows: list[list[Any]] = []
        for item in map(self.node, node.items):
            if not rows or sum(other.width + 20 for other in rows[-1]) + item.width > _ROW_WIDTH:
                rows.append([])
            rows[-1].append(item)
        lines = [railroad.Sequence(*row) for row in rows] or [railroad.Skip()]
        return lines[0] if len(lines) == 1 else railroad.Stack(*lines)

    def choice(self, node: Choice) -> Any:
        items = [self.node(item) for item in node.items[:MAX_ALTERNATIVES]]
        if node.weights:
            items = [
                railroad.Sequence(railroad.Comment(f"/{w:g}/"), item)
                for w, item in zip(node.weights, items, strict=False)
            ]
        if len(node.items) > len(items):
            items.append(railroad.Comment(f"… and {len(node.items) - len(items):,} more"))
        return railroad.Choice(0, *items) if items else railroad.Comment("never")

    def repeat(self, node: Repeat) -> Any:
        if node.high == 0:
            return railroad.Skip()
        item = self.node(node.item)
        if node.high != 1:
            plain = node.high is None and node.low <= 1
            count = f"{node.low} to {node.high}" if node.high else f"{node.low} or more"
            item = railroad.OneOrMore(item, None if plain else railroad.Comment(count))
        return item if node.low else railroad.Optional(item)
