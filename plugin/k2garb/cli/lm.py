"""``k2garb lm``."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from k2garb.cli.kinds import check_same_kind
from k2garb.cli.options import locale_option, state_option
from k2garb.errors import K2garbError
from k2garb.files import check_output, files_read, write_text

_classes = click.option("--classes", metavar="[NAME=]FILE", multiple=True, help="SRILM classes, YAML, or plain lists.")
_state = state_option("The dialogue state of everything, whatever the file says.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def lm() -> None:
    """Perplexity, coverage, n-best rescoring and ARPA output."""


@lm.command()
@click.argument("model_path", metavar="DIR_OR_ARPA")
@click.argument("text", nargs=-1, required=True)
@_classes
@locale_option
@click.option("--group", metavar="STATE", help="Take only the supervisions of this dialogue state.")
@_state
@_json
def ppl(
    model_path: str,
    text: tuple[str, ...],
    classes: tuple[str, ...],
    locale: str | None,
    group: str | None,
    state: str | None,
    as_json: bool,
) -> None:
    """Print the perplexity of TEXT. It counts </s>, and leaves out words that the model does not know.

    Each supervision is scored in its own dialogue state.
    """
    from dataclasses import replace

    from k2garb.lm_tools.models import Models

    models = Models.load(model_path, classes, locale or "en")
    result = models.perplexity(replace(models.reader, group=group).turns(text, state))
    for note in models.reader.notes:
        click.echo(note, err=True)
    value = (
        f"{result.perplexity:.6g}"
        if result.perplexity
        else f"infinite ({result.impossible:,} sentences are impossible)"
    )
    sizes = f"sentences {result.sentences:,}; words with </s> {result.words:,}; out of vocabulary {result.oov:,}"
    click.echo(json.dumps(asdict(result)) if as_json else f"perplexity {value}\n{sizes}")


@lm.command()
@click.argument("train")
@click.argument("test", required=False)
@_classes
@locale_option
@click.option("--lang", metavar="DIR", help="Take the classes of this language.")
@click.option("--seen", metavar="FILE", help="Write TEST's sentences whose normalised form is in TRAIN.")
@click.option("--unseen", metavar="FILE", help="Write its other sentences.")
@_json
def coverage(
    train: str,
    test: str | None,
    classes: tuple[str, ...],
    locale: str | None,
    lang: str | None,
    seen: str | None,
    unseen: str | None,
    as_json: bool,
) -> None:
    """Show how much of TRAIN and TEST the most frequent normalised utterances of TRAIN cover."""
    from k2garb.building.class_files import read_classes
    from k2garb.building.summary import coverage_table
    from k2garb.building.texts import TextReader
    from k2garb.lm import evaluation
    from k2garb.lm_tools.models import Models

    if (seen or unseen) and not test:
        raise K2garbError("Only a test text has seen and unseen parts", remedy="Give TEST after TRAIN")
    if seen and unseen and Path(seen).resolve() == Path(unseen).resolve():
        raise K2garbError("The seen and the unseen sentences cannot share a file", remedy="Give two names")
    with files_read() as read:
        models = Models.load(lang, classes) if lang else None
        spoken_in = models.reader.locale if models else locale or "en"
        defined = models.general.classes if models else read_classes(classes, spoken_in)
        reader = TextReader([each.name for each in defined.values()], spoken_in)
        tested = reader.read([test] if test else [])
        result = evaluation.coverage(reader.read([train]), tested, defined)
    for path in (seen, unseen):
        check_output(path, read)
        check_same_kind(path, "sentences")
    for path, wanted in ((seen, True), (unseen, False)):
        if path:
            rows = zip(tested.to_lists(), result.seen, strict=True)
            write_text(path, "".join(" ".join(words) + "\n" for words, known in rows if known == wanted))
    data = {"curve": [vars(point) for point in result.curve], **result.parts()}
    click.echo(json.dumps(data) if as_json else coverage_table(result))


@lm.command()
@click.argument("model_path", metavar="DIR_OR_ARPA")
@click.argument("nbest")
@_classes
@locale_option
@_state
@click.option("--first-pass", metavar="DIR_OR_ARPA", help="The model to take out of the old scores.")
@click.option("--lm-scale", default=1.0, type=click.FloatRange(0, 1e6), help="Weight of the model's natural logs.")
@click.option("--word-bonus", default=0.0, type=click.FloatRange(-1e6, 1e6), help="Reward for each word.")
@click.option("--oov-penalty", default=16.0, type=click.FloatRange(0, 1e6), help="Cost of an unknown word.")
@click.option("--top", default=25, type=click.IntRange(1), help="How many of each list to take.")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
def rescore(
    model_path: str,
    nbest: str,
    classes: tuple[str, ...],
    locale: str | None,
    state: str | None,
    first_pass: str | None,
    top: int,
    output: str | None,
    **weights: Any,
) -> None:
    """Rescore a recogniser's n-best lists, and print a JSON line for each.

    NBEST has lines of "ID SCORE WORDS", or JSON lines with "id" and "alternatives", each with "text" and
    "score", and perhaps a dialogue "state". A higher score is better.
    """
    from k2garb.lm_tools.models import Models
    from k2garb.lm_tools.nbest_files import read_nbest, rescore_lists

    with files_read() as read:
        models = Models.load(model_path, classes, locale or "en")
        earlier = Models.load(first_pass, classes, locale or "en") if first_pass else None
        lists = read_nbest(nbest, state)
    check_output(output, read)
    check_same_kind(output, "rescored")
    results = rescore_lists(lists, models, earlier, top, **weights)
    lines = "".join(json.dumps(result, ensure_ascii=False) + "\n" for result in results)
    if output:
        write_text(output, lines)
    else:
        click.echo(lines, nl=False)


@lm.command()
@click.argument("lang", metavar="DIR")
@click.option("-o", "--output", metavar="FILE", required=True, help="The ARPA file; .gz packs it.")
@click.option("--state", metavar="NAME", help="Write this dialogue state's n-gram.")
def arpa(lang: str, output: str, state: str | None) -> None:
    """Write a language's n-gram as ARPA, and any classes beside it in SRILM's format."""
    from k2garb.language.kinds import NgramMixture
    from k2garb.language.language import Language
    from k2garb.lm_tools.models import export_arpa

    with files_read() as read:
        language = Language.load(lang)
    check_output(output, read)
    check_same_kind(output, "arpa")
    if state is not None and state not in language.states:
        raise K2garbError(f"There is no state {state!r}", remedy=f"Use one of: {', '.join(language.states) or 'none'}")
    language = language.for_state(state)
    click.echo("\n".join(map(str, export_arpa(language, output))))
    if isinstance(language.kind, NgramMixture) and len(language.kind.model.parts) > 1:
        click.echo("ARPA cannot hold a mixture: this is its first n-gram. --lm ngram builds only that.", err=True)
