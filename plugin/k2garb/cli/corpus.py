"""``k2garb corpus``: dialogue corpora as Lhotse manifests."""

import json
import sys
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.options import together
from k2garb.errors import K2garbError, Place
from k2garb.terminal import printable

if TYPE_CHECKING:
    from k2garb.corpus.describe import GrammarOf
    from k2garb.corpus.turns import Corpus
    from k2garb.grammar import Grammar
    from k2garb.language.language import Language


@click.group()
def corpus() -> None:
    """Prepare, validate or describe a dialogue corpus."""


_table_options = together(
    click.option("--audio-dir", metavar="DIR", help="Where a table's audio is.  [default: beside the table]"),
    click.option("--gestures", metavar="TABLE", help="A table with a gesture a row, and the id of its turn."),
    click.option("--raw-rate", default=16_000, type=click.IntRange(1000, 384_000), help="The rate of headerless PCM."),
)
_check_options = together(
    click.option("--lang", metavar="DIR", help="Check dialogue states against this stored language."),
    click.option("--states", metavar="NAME,NAME...", help="Check dialogue states against these."),
    click.option("--allow-overlap", is_flag=True, help="Let turns share a stretch of one channel."),
)


def _language(lang: str) -> "Language":
    from k2garb.language.language import Language

    return Language.load(lang)


def _states(lang: str | None, states: str | None) -> Collection[str] | None:
    if lang is None and states is None:
        return None
    return {*(_language(lang).states if lang else ()), *filter(None, map(str.strip, (states or "").split(",")))}


def _read(sources: tuple[str, ...], table: dict[str, Any]) -> list["Corpus"]:
    from k2garb.corpus.from_table import TableOptions
    from k2garb.corpus.reading import read_corpora

    return [each for source in sources for each in read_corpora(source, TableOptions(**table))]


def _print_notes(corpora: list["Corpus"]) -> None:
    for note in (note for each in corpora for note in each.notes):
        click.echo(printable(note), err=True)


@corpus.command()
@click.argument("source", metavar="TABLE|NAME")
@click.argument("corpus_dir", required=False)
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the manifests.")
@_table_options
@_check_options
def prepare(
    source: str,
    corpus_dir: str | None,
    output: str,
    lang: str | None,
    states: str | None,
    allow_overlap: bool,
    **table: Any,
) -> None:
    """Write Lhotse manifests from a TABLE of turns (CSV, TSV or JSON Lines) and its audio.

    With CORPUS_DIR, read the published corpus NAME from it: an4, coffee, dstc2 or scout.
    """
    from k2garb.corpus.describe import as_rows, describe
    from k2garb.corpus.from_table import TableOptions
    from k2garb.corpus.prepare import NAMED_CORPORA, prepare_named, prepare_table

    if corpus_dir is not None:
        corpora = prepare_named(source.lower(), corpus_dir, output)
    elif source.lower() in NAMED_CORPORA:
        raise click.UsageError(f"Give the corpus's folder too: k2garb corpus prepare {source} CORPUS_DIR -o DIR.")
    else:
        corpora = [prepare_table(source, output, TableOptions(**table), _states(lang, states), allow_overlap)]
    _print_notes(corpora)
    _print_table(as_rows(describe(corpora)))


@corpus.command()
@click.argument("sources", metavar="CORPUS...", nargs=-1, required=True)
@_table_options
@_check_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def validate(
    sources: tuple[str, ...], lang: str | None, states: str | None, allow_overlap: bool, as_json: bool, **table: Any
) -> None:
    """List every problem with its row, and exit with 1 if there is one.

    A CORPUS is a table, a cut or supervision manifest, a Shar folder, or the folder that prepare wrote.
    """
    from k2garb.corpus.validate import find_problems

    corpora, known = _read(sources, table), _states(lang, states)
    problems = [problem for each in corpora for problem in find_problems(each, known, allow_overlap)]
    turns = [turn for each in corpora for turn in each.turns]
    _print_notes(corpora)
    if known is None and any(turn.get("state") for turn in turns):
        click.echo("States are not checked without --lang or --states.", err=True)
    if as_json:
        rows = [{**(p.place or Place(""))._asdict(), "cause": p.cause, "remedy": p.remedy} for p in problems]
        click.echo(json.dumps({"turns": len(turns), "problems": rows}))
    else:
        lines = [printable(str(problem)).replace("\n", " ") for problem in problems]
        click.echo("\n".join([*lines, f"turns {len(turns):,}, problems {len(problems):,}"]))
    sys.exit(bool(problems))


@corpus.command()
@click.argument("sources", metavar="CORPUS...", nargs=-1, required=True)
@click.option("--by", metavar="FIELD", help="Give a row for each value of a field, such as expertise or state.")
@click.option("--grammar", metavar="FILE", help="Count the turns that this grammar covers.")
@click.option("--lang", metavar="DIR", help="Count the turns that their own state's grammar covers.")
@_table_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def describe(
    sources: tuple[str, ...], by: str | None, grammar: str | None, lang: str | None, as_json: bool, **table: Any
) -> None:
    """Count speakers, utterances, silent and off-topic turns, modality and coverage, as a Markdown table."""
    from k2garb.corpus.describe import as_rows, describe
    from k2garb.corpus.validate import refuse

    corpora = _read(sources, table)
    refuse([problem for each in corpora for problem in each.problems], "Its figures would be wrong")
    groups = describe(corpora, by, _grammar_of(grammar, lang))
    click.echo(json.dumps(groups)) if as_json else _print_table(as_rows(groups))


def _grammar_of(grammar: str | None, lang: str | None) -> "GrammarOf | None":
    if grammar and lang:
        raise click.UsageError("Give --grammar or --lang, not both.")
    if grammar:
        from k2garb.grammar import load_grammar

        loaded = load_grammar(grammar)
        return lambda state, pen: loaded
    if lang:
        language = _language(lang)
        if not language.grammar:
            raise K2garbError("The language has no grammar", Place(lang), "Measure an n-gram with k2garb lm coverage")

        @cache
        def of_state(state: str | None, pen: bool) -> "Grammar | None":
            own = language.for_state(state if state in language.states else None, pen)  # `validate` reports others.
            return own.grammar.with_roots(own.roots) if own.grammar and own.roots else own.grammar

        return of_state
    return None


def _print_table(rows: list[list[str]]) -> None:
    from k2garb.scoring.tables import Table, as_markdown

    click.echo(printable(as_markdown(Table(rows[0], rows[1:]))))
