"""Cutting a template down to the sentences that say a value of certain lists.

Where a block requires context that only a list can give, as ``turn on [{name}]`` may require a domain, hassil refuses
the sentences that leave the list out.
"""

from collections.abc import Callable, Container

from hassil import Alternative, Expression, Group, ListReference, RuleReference


class RequiredLists:
    """:param rule: gives the expression of a rule, or None for an unknown one."""

    def __init__(self, names: Container[str], rule: Callable[[str], Expression | None]) -> None:
        self._names, self._rule = names, rule
        self._known: dict[str, tuple[Expression | None, Expression | None]] = {}

    def split(self, expression: Expression) -> tuple[Expression | None, Expression | None]:
        """Return the expressions of the texts with such a value and of those without. None has no text."""
        if isinstance(expression, ListReference) and expression.list_name in self._names:
            return expression, None
        if isinstance(expression, RuleReference) and (inner := self._rule(expression.rule_name)):
            if expression.rule_name not in self._known:
                self._known[expression.rule_name] = self.split(inner)
            using, lacking = self._known[expression.rule_name]
        elif isinstance(expression, Group):
            using, lacking = self._split_group(expression)
        else:
            return None, expression
        if using and lacking:
            return using, lacking
        return (expression, None) if using else (None, expression)

    def _split_group(self, group: Group) -> tuple[Expression | None, Expression | None]:
        parts = [self.split(item) for item in group.items]
        if isinstance(group, Alternative):
            return _any([using for using, _ in parts]), _any([lacking for _, lacking in parts])
        ways: list[Expression | None] = []
        before: list[Expression] = []
        for index, (using, lacking) in enumerate(parts):
            if using:  # This item is the first that says a value.
                ways.append(type(group)([*before, using, *group.items[index + 1 :]]))
            if lacking is None:
                return _any(ways), None
            before.append(lacking)
        return _any(ways), type(group)(before)


def _any(options: list[Expression | None]) -> Expression | None:
    items = [option for option in options if option]
    return Alternative(items) if items else None
