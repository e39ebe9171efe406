"""``k2garb parse``."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.language import chosen_language, language_options
from k2garb.cli.lists import context_option
from k2garb.cli.options import locale_option, settings_options
from k2garb.cli.output import print_lines, print_table
from k2garb.errors import K2garbError
from k2garb.files import decode_text, read_text
from k2garb.result import Result

if TYPE_CHECKING:
    from k2garb.language.language import Language
    from k2garb.settings import Settings


@click.command()
@click.argument("sentences", nargs=-1, metavar="[SENTENCE]...")
@click.option("-i", "--input", "path", metavar="FILE", help="Read a sentence from each line of this file.")
@language_options
@context_option
@locale_option
@settings_options
def parse(
    sentences: tuple[str, ...],
    path: str | None,
    grammars: tuple[str, ...],
    preset: str | None,
    lang: str | None,
    lists: tuple[str, ...],
    lexicon: str | None,
    state: str | None,
    context: tuple[str, ...],
    locale: str | None,
    **changes: Any,
) -> None:
    """Understand typed sentences, or another recogniser's output. With none given, it reads standard input.

    Every sentence or line gets one result, whose id is its number. The exit status is 1 if any is an error.
    """
    if sentences and path:
        raise click.UsageError("Give either sentences or --input FILE.")
    language = chosen_language(grammars, preset, lang, lists, lexicon, locale, context)
    language = language.for_state(language.resolve_state(state, required=True))
    settings = language.settings_for(None, False, changes)
    statuses = set()

    def results() -> Iterator[dict[str, Any]]:
        for number, line in enumerate(sentences or (_lines(read_text(path)) if path else _standard_input()), 1):
            result = _result(str(number), line, language, settings)
            result.state = language.state
            statuses.add(result.status)
            yield result.to_dict()

    (print_table if sys.stdout.isatty() and (sentences or path) else print_lines)(results())
    if "error" in statuses:
        sys.exit(1)


def _result(id: str, line: str | K2garbError, language: "Language", settings: "Settings") -> Result:
    from k2garb.decoding.text import parse_text

    if isinstance(line, K2garbError):
        return Result(id, "error", f"{line.cause}. {line.remedy}")
    try:
        return parse_text(language, line, settings, id)
    except K2garbError as error:
        return Result(id, "error", str(error))


def _standard_input() -> Iterator[str | K2garbError]:
    """Yield each line as soon as it is there, so that a program can wait for its result."""
    for data in sys.stdin.buffer:
        try:
            yield from _lines(decode_text(data, "<stdin>"))
        except K2garbError as error:
            yield error


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
