"""The options that fill a grammar's lists and give the caller's context."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from k2garb.grammar import ListEntry

context_option = click.option(
    "--context", metavar="KEY=VALUE", multiple=True, help="The caller's context for hassil, such as area=Kitchen."
)


def chosen_lists(lists: Iterable[str], context: Iterable[str] = ()) -> dict[str, tuple["ListEntry", ...]]:
    """Return what ``with_lists`` takes, from the values of ``--list`` and ``--context``."""
    from k2garb.grammar import context_lists

    chosen = context_lists(dict(_pairs(context, "--context as KEY=VALUE")))
    for name, path in _pairs(lists, "--list as NAME=FILE"):
        chosen[name] = chosen.get(name, ()) + _read(name, path)
    return chosen


def _read(name: str, path: str) -> tuple["ListEntry", ...]:
    from k2garb.building.list_files import read_list
    from k2garb.grammar import list_entries, read_entries

    if (entries := read_entries(name, path)) is not None:
        return entries
    return list_entries([member for member, weight in read_list(name, path).weights.items() if weight])


def _pairs(options: Iterable[str], form: str) -> list[tuple[str, str]]:
    parts = [option.partition("=") for option in options]
    if not all(key and value for key, _, value in parts):
        raise click.UsageError(f"Write {form}.")
    return [(key, value) for key, _, value in parts]
