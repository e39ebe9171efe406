"""``k2garb grammar``: tools for the writer of a grammar."""

import json
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from k2garb.errors import K2garbError, Place

if TYPE_CHECKING:
    from k2garb.grammar import Grammar
    from k2garb.grammar.tools.coverage import Coverage

_MAX_EXPECTED = 30
_encode = json.JSONEncoder(ensure_ascii=False).encode


@click.group()
def grammar() -> None:
    """Check, match, sample, count or draw a grammar.

    FILE is JSGF, SRGS (XML or ABNF), HTK (HParse or SLF), hassil or Rhino YAML, or a list of phrases.
    """


def _command(function: Callable[..., None]) -> click.Command:
    """Make a subcommand with the options that choose the grammar."""
    for option in (
        click.option("--list", "lists", metavar="NAME=FILE", multiple=True, help="Fill a rule from a file."),
        click.option("--rule", "rules", metavar="NAME", multiple=True, help="Start sentences at this rule."),
        click.argument("file"),
    ):
        function = option(function)
    return grammar.command()(function)


def _narrow(loaded: "Grammar", rules: tuple[str, ...], lists: tuple[str, ...]) -> "Grammar":
    if not all("=" in entry for entry in lists):
        raise click.UsageError("Write --list as NAME=FILE.")
    if lists:
        from k2garb.building.class_files import read_list

        files = dict(entry.split("=", 1) for entry in lists)
        loaded = loaded.with_lists({name: list(read_list(name, path).weights) for name, path in files.items()})
    return loaded.with_roots(rules) if rules else loaded


def _load(file: str, rules: tuple[str, ...], lists: tuple[str, ...]) -> "Grammar":
    from k2garb.grammar import load_grammar

    return _narrow(load_grammar(file), rules, lists)


def _print(lines: list[str]) -> None:
    click.echo("".join(line + "\n" for line in lines).encode(errors="replace"), nl=False)


@_command
@click.option("--model", metavar="NAME", help="Check spelling with this model.  [default: that of decode]")
@click.option("--tokens", metavar="FILE", help="Check spelling with these tokens instead.")
@click.option("--lexicon", metavar="FILE", help="More spellings for words.")
@click.option("--no-spelling", is_flag=True, help="Do not check spelling.")
@click.option("--transcripts", "--text", metavar="FILE", multiple=True, help="Report coverage of these.")
@click.option("--top", default=10, type=click.IntRange(0), help="How many uncovered phrasings to show.")
@click.option("--strict", is_flag=True, help="Exit with 1 for warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def check(
    file: str,
    rules: tuple[str, ...],
    lists: tuple[str, ...],
    no_spelling: bool,
    transcripts: tuple[str, ...],
    top: int,
    strict: bool,
    as_json: bool,
    **spelling: str | None,
) -> None:
    """Find faults in a grammar, and measure its coverage of transcripts. Exits with 1 if there are errors."""
    from k2garb.grammar.formats import read_file
    from k2garb.grammar.tools.check import check_grammar, in_order, link_leniently

    loaded, findings = link_leniently(read_file(file))
    loaded = _narrow(loaded, rules, lists)
    found = check_grammar(loaded, None if no_spelling else _speller(**spelling))
    undefined = {finding.place for finding in findings}
    # A rule that is only missing is not also empty, and the rules that --rule leaves out are not unused.
    hidden = {"dead"} if undefined else set()
    hidden |= {"unused", "unreachable"} if rules else set()
    findings = in_order(findings + [f for f in found if f.place not in undefined and f.kind not in hidden])
    coverage = _coverage(loaded, transcripts) if transcripts else None
    errors = sum(finding.severity == "error" for finding in findings)
    if as_json:
        rows = [{"severity": f.severity, "kind": f.kind, **f.place._asdict(), "message": f.message} for f in findings]
        _print([_encode({"findings": rows, "coverage": coverage and coverage.to_dict(top)})])
    else:
        summary = f"{file}: errors {errors}, warnings {len(findings) - errors}, words {len(loaded.words):,}"
        _print([*map(str, findings), summary, *(coverage.report(top) if coverage else ())])
    if errors or (strict and findings):
        sys.exit(1)


def _speller(model: str | None, tokens: str | None, lexicon: str | None) -> Callable[[str], bool] | None:
    from k2garb.acoustic import DEFAULT_MODEL
    from k2garb.tokens.lexicon import read_lexicon, spell_words
    from k2garb.tokens.tokens import Tokens

    try:
        table = Tokens.from_file(tokens) if tokens else Tokens.from_model(model or DEFAULT_MODEL)
    except K2garbError as error:
        if tokens or model:
            raise
        click.echo(f"Spelling is not checked. {error.cause}.", err=True)
        return None
    entries = read_lexicon(lexicon) if lexicon else {}

    def can_spell(word: str) -> bool:
        try:
            return bool(spell_words([word], table, entries, {}))
        except K2garbError:
            return False

    return can_spell


def _coverage(loaded: "Grammar", paths: tuple[str, ...]) -> "Coverage":
    from k2garb.building.texts import TextReader
    from k2garb.grammar.tools.coverage import measure_coverage

    text = TextReader(language=loaded.main_rule.language).read(paths)
    return measure_coverage(loaded, map(" ".join, text.to_lists()))


@_command
@click.argument("sentences", nargs=-1)
@click.option("--parse", is_flag=True, help="Add the parse, in SRGS notation.")
def match(file: str, rules: tuple[str, ...], lists: tuple[str, ...], sentences: tuple[str, ...], parse: bool) -> None:
    """Print a JSON line for each of the SENTENCES, or for each line of standard input.

    A miss tells how far the sentence got, and what could follow.
    """
    from k2garb.grammar import Miss

    loaded = _load(file, rules, lists)

    def answer(text: str) -> dict[str, Any]:
        found = loaded.match_text(text)
        if isinstance(found, Miss):
            why: dict[str, Any] = {
                "matched": found.matched,
                "rest": found.rest,
                "expected": found.expected[:_MAX_EXPECTED],
            }
            why |= {
                "more_expected": max(len(found.expected) - _MAX_EXPECTED, 0),
                "could_end": found.could_end,
            }
            return {"text": text, "match": False, "intent": None, "slots": {}, **why}
        extra = {"parse": loaded.parse(loaded.reading(text))} if parse else {}
        return {"text": text, "match": True, "intent": found.intent, "slots": found.slots, **extra}

    for lines in [list(sentences)] if sentences else _input_lines():
        _print([_encode(answer(line.strip())) for line in lines])


def _input_lines() -> Iterator[list[str]]:
    """Yield the lines of standard input as they arrive, so that a person or a program can wait for each."""
    import webencodings

    decoder = webencodings.IncrementalDecoder("utf-8", "strict")
    stream: Any = sys.stdin.buffer
    pending, count = "", 0
    while True:
        data = stream.read1(1 << 16)
        try:
            *lines, pending = (pending + decoder.decode(data, final=not data)).split("\n")
        except UnicodeDecodeError as error:
            place = Place("standard input", count + 1 + data.count(b"\n", 0, error.start))
            raise K2garbError("The text is not UTF-8", place, "Save it as UTF-8") from error
        count += len(lines)
        lines += [pending] if pending and not data else []
        yield [part for line in lines for part in line.removesuffix("\r").split("\r")]
        if not data:
            return


@_command
@click.option("-n", "--count", default=10, type=click.IntRange(0), help="How many sentences.")
@click.option("--seed", default=0, type=click.IntRange(0), help="The same seed gives the same sentences.")
@click.option("--max-words", default=100, type=click.IntRange(0, 10_000), help="The longest sentence.")
def sample(file: str, rules: tuple[str, ...], lists: tuple[str, ...], count: int, seed: int, max_words: int) -> None:
    """Print random sentences as they are spoken, each drawn by its probability. A wildcard is GARB."""
    from k2garb import fsa

    _print([" ".join(words) for words in fsa.sample(_load(file, rules, lists).to_fsa(), count, seed, max_words)])


@_command
def count(file: str, rules: tuple[str, ...], lists: tuple[str, ...]) -> None:
    """Print the exact number of distinct sentences, with loops removed."""
    from k2garb.grammar.tools.count import count_sentences

    result = count_sentences(_load(file, rules, lists))
    click.echo(Decimal(result.sentences))  # An int of over 4,300 digits refuses to be printed.
    if result.loops_removed:
        click.echo("Loops were removed. With them there is no end to the sentences.", err=True)


@_command
@click.option("-o", "--output", metavar="FILE", help="Write the SVG here, not to standard output.")
def draw(file: str, rules: tuple[str, ...], lists: tuple[str, ...], output: str | None) -> None:
    """Draw each rule as a railroad diagram, in one SVG."""
    from k2garb.files import write_text
    from k2garb.grammar.tools.draw import draw_grammar

    loaded = _load(file, rules, lists)
    sources = {rule.place.path for rule in loaded.tree.rules.values()} | {e.partition("=")[2] for e in lists}
    if output and Path(output).resolve() in {Path(source).resolve() for source in sources}:
        raise click.UsageError(f"-o would overwrite the input {output}.")
    picture = draw_grammar(loaded)
    write_text(output, picture) if output else _print([picture.rstrip()])
