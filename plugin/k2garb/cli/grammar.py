"""``k2garb grammar``: tools for the writer of a grammar."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.lists import chosen_lists, context_option
from k2garb.cli.options import locale_option, together
from k2garb.errors import K2garbError, Place

if TYPE_CHECKING:
    from k2garb.grammar import Grammar
    from k2garb.grammar.tools.coverage import Coverage

_MAX_EXPECTED = 30
_encode = json.JSONEncoder(ensure_ascii=False).encode


@click.group()
def grammar() -> None:
    """Check, match, sample, count or draw a grammar.

    FILE is JSGF, SRGS (XML or ABNF), HTK (HParse or SLF), hassil or Rhino YAML, or a list of phrases. It may also be a
    folder of hassil files, or a checkout of Home Assistant's intents.
    """


@dataclass
class _Source:
    """The options that choose the grammar."""

    file: str
    more: tuple[str, ...]
    locale: str | None
    rules: tuple[str, ...]
    lists: tuple[str, ...]
    context: tuple[str, ...]

    def load(self) -> "Grammar":
        from k2garb.grammar import load_grammar

        return self.narrow(load_grammar(self.file, *self.more, locale=self.locale))

    def narrow(self, loaded: "Grammar") -> "Grammar":
        if lists := chosen_lists(self.lists, self.context):
            loaded = loaded.with_lists(lists)
        return loaded.with_roots(self.rules) if self.rules else loaded


def _command(function: Callable[..., None]) -> click.Command:
    """Make a subcommand whose first parameter is the grammar's source."""

    @wraps(function)
    def run(**options: Any) -> None:
        function(_Source(*(options.pop(field.name) for field in fields(_Source))), **options)

    source_options = together(
        click.argument("file"),
        click.option("--grammar", "more", metavar="PATH", multiple=True, help="Add another file or folder."),
        locale_option,
        click.option("--rule", "rules", metavar="NAME", multiple=True, help="Start sentences at this rule."),
        click.option("--list", "lists", metavar="NAME=FILE", multiple=True, help="Fill a rule from a file."),
        context_option,
    )
    return grammar.command()(source_options(run))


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
    source: _Source,
    no_spelling: bool,
    transcripts: tuple[str, ...],
    top: int,
    strict: bool,
    as_json: bool,
    **spelling: str | None,
) -> None:
    """Find faults in a grammar, and measure its coverage of transcripts. Exits with 1 if there are errors."""
    from k2garb.grammar.formats import read_files
    from k2garb.grammar.link import unite
    from k2garb.grammar.tools.check import check_grammar, in_order, link_leniently

    loaded, findings = link_leniently(unite(read_files([source.file, *source.more], source.locale)))
    loaded = source.narrow(loaded)
    found = check_grammar(loaded, None if no_spelling else _speller(loaded.locale or "en", **spelling))
    undefined = {finding.place for finding in findings}
    # A rule that is only missing is not also empty, and the rules that --rule leaves out are not unused.
    hidden = {"dead"} if undefined else set()
    hidden |= {"unused", "unreachable"} if source.rules else set()
    findings = in_order(findings + [f for f in found if f.place not in undefined and f.kind not in hidden])
    coverage = _coverage(loaded, transcripts) if transcripts else None
    errors = sum(finding.severity == "error" for finding in findings)
    if as_json:
        rows = [{"severity": f.severity, "kind": f.kind, **f.place._asdict(), "message": f.message} for f in findings]
        _print([_encode({"findings": rows, "coverage": coverage and coverage.to_dict(top)})])
    else:
        summary = f"{source.file}: errors {errors}, warnings {len(findings) - errors}, words {len(loaded.words):,}"
        _print([*map(str, findings), summary, *(coverage.report(top) if coverage else ())])
    if errors or (strict and findings):
        sys.exit(1)


def _speller(locale: str, model: str | None, tokens: str | None, lexicon: str | None) -> Callable[[str], bool] | None:
    from k2garb.acoustic.languages import default_model
    from k2garb.tokens.lexicon import read_lexicon, spell_words
    from k2garb.tokens.tokens import Tokens

    try:
        table = Tokens.from_file(tokens) if tokens else Tokens.from_model(model or default_model(locale))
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

    text = TextReader((), loaded.locale or "en").read(paths)
    return measure_coverage(loaded, map(" ".join, text.to_lists()))


@_command
@click.argument("sentences", nargs=-1)
@click.option("--parse", is_flag=True, help="Add the parse, in SRGS notation.")
def match(source: _Source, sentences: tuple[str, ...], parse: bool) -> None:
    """Print a JSON line for each of the SENTENCES, or for each line of standard input.

    A miss tells how far the sentence got, and what could follow.
    """
    from k2garb.grammar import Miss

    loaded = source.load()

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
        extra: dict[str, str | None] = {"response": found.response} if found.response else {}
        if parse:
            extra["parse"] = loaded.parse(loaded.reading(text))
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
def sample(source: _Source, count: int, seed: int, max_words: int) -> None:
    """Print random sentences as they are spoken, each drawn by its probability. A wildcard is GARB."""
    from k2garb import fsa

    _print([" ".join(words) for words in fsa.sample(source.load().to_fsa(), count, seed, max_words)])


@_command
def count(source: _Source) -> None:
    """Print the exact number of distinct sentences, with loops removed."""
    from k2garb.grammar.tools.count import count_sentences

    result = count_sentences(source.load())
    click.echo(Decimal(result.sentences))  # An int of over 4,300 digits refuses to be printed.
    if result.loops_removed:
        click.echo("Loops were removed. With them there is no end to the sentences.", err=True)


@_command
@click.option("-o", "--output", metavar="FILE", help="Write the SVG here, not to standard output.")
def draw(source: _Source, output: str | None) -> None:
    """Draw each rule as a railroad diagram, in one SVG."""
    from k2garb.cli.kinds import check_same_kind
    from k2garb.files import check_output, files_read, write_text
    from k2garb.grammar.tools.draw import draw_grammar

    with files_read() as read:
        loaded = source.load()
    check_output(output, read)
    check_same_kind(output, "svg")
    picture = draw_grammar(loaded)
    write_text(output, picture) if output else _print([picture.rstrip()])
