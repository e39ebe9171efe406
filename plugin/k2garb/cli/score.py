"""``k2garb score``."""

import gc
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.kinds import check_same_kind
from k2garb.errors import K2garbError, Place
from k2garb.files import check_output, files_read, write_text

if TYPE_CHECKING:
    from k2garb.scoring import Report

_FORMAT = click.Choice(["json", "kaldi", "sentences", "recogs", "trn", "stm", "ctm"], case_sensitive=False)
_IN = click.Path(dir_okay=False)
_OUT = click.Path(dir_okay=False, writable=True)
_OUTPUTS = ("html", "trn", "ref_trn", "ctm", "recogs", "errs")


@click.command()
@click.argument("ref", type=_IN)
@click.argument("hyp", type=_IN, required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--html", type=_OUT, help="Write a self-contained page.")
@click.option("--audio", type=click.Path(exists=True, file_okay=False), help="Folder of audio for the page.")
@click.option("--no-audio", is_flag=True, help="Leave the cuts' audio out of the page.")
@click.option("--grammar", type=_IN, multiple=True, help="Divide by this grammar's coverage; use its words.")
@click.option("--vocab", type=_IN, help="The recogniser's words, to score GARB as a detector of others.")
@click.option("--train", type=_IN, multiple=True, help="Divide into utterances seen and unseen in this text.")
@click.option("--classes", metavar="FILE", multiple=True, help="Word classes that normalise utterances for --train.")
@click.option("--by", metavar="FIELD", multiple=True, help="Divide by a field, such as speaker or state.")
@click.option("--intervals", is_flag=True, help="Give each rate a 95% bootstrap interval.")
@click.option("--baseline", type=_IN, help="Test the difference from a second system's hypotheses.")
@click.option("--samples", type=click.IntRange(100, 1_000_000), default=1_000, help="Number of resamples.")
@click.option("--resample-by", metavar="FIELD", help="Resample whole speakers, say, not utterances.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the resampling.")
@click.option("--metric", metavar="NAME", multiple=True, help="Report only these metrics.")
@click.option("-D", "--optional-words", is_flag=True, help="As in sclite: a (word) may be left out.")
@click.option("-F", "--fragments", is_flag=True, help="As in sclite: the- matches theatre.")
@click.option(
    "--spoken/--as-written",
    default=None,
    help="Speak out numbers and drop punctuation. On unless both files are in NIST's or icefall's formats.",
)
@click.option("--language", help="The language to speak numbers out in: the grammar's, or else en.")
@click.option("--ref-format", type=_FORMAT, help="The format of REF, where its lines could be read in two ways.")
@click.option("--hyp-format", type=_FORMAT, help="The format of HYP and of the baseline.")
@click.option("--trn", type=_OUT, help="Write the hypotheses as trn.")
@click.option("--ref-trn", type=_OUT, help="Write the references as trn.")
@click.option("--ctm", type=_OUT, help="Write the hypotheses as ctm.")
@click.option("--recogs", type=_OUT, help="Write icefall's recogs-* file.")
@click.option("--errs", type=_OUT, help="Write icefall's errs-* file.")
def score(ref: str, hyp: str | None, **options: Any) -> None:
    """Score the hypotheses HYP against the references REF.

    Either may be k2garb's results, Lhotse supervisions or cuts, Kaldi text, or NIST trn, stm or ctm.
    Two files of sentences without ids are paired line by line.
    icefall's recogs-* file holds both, and is given alone.
    """
    # Scoring makes many objects and no cycles: collecting them takes a sixth of a large run, or of its exit.
    gc.disable()
    for at_the_end in (gc.enable, gc.freeze):
        click.get_current_context().call_on_close(at_the_end)
    with files_read() as inputs:
        report = _score(ref, hyp, options)
    _check_outputs([options[name] for name in _OUTPUTS if options[name]], inputs, report, options["audio"])
    for name in _OUTPUTS:
        check_same_kind(options[name], name.removeprefix("ref_"))
    _write(report, options)
    if options["as_json"]:
        for note in report.notes()[1:]:
            click.echo(note, err=True)
    click.echo(json.dumps(report.to_dict(), indent=1) if options["as_json"] else str(report))


def _check_outputs(outputs: list[str], inputs: set[Path], report: "Report", audio_dir: str | None) -> None:
    """Refuse an output that is another output, a file that was read, or the references' audio."""
    targets = [Path(name).resolve() for name in outputs]
    for name, target in zip(outputs, targets, strict=True):
        if targets.count(target) > 1:
            raise K2garbError("Two outputs have this name", Place(name), "Give each its own")
    if existing := [name for name in outputs if Path(name).is_file()]:
        from k2garb.scoring.page.audio import audio_inputs

        inputs = inputs | audio_inputs(report.comparison, audio_dir)
        for name in existing:
            check_output(name, inputs)


def _score(ref: str, hyp: str | None, options: dict[str, Any]) -> "Report":
    from k2garb import scoring

    references = scoring.read_transcripts(ref, "ref", options["ref_format"])
    if hyp is None and references.format != "recogs":
        raise click.UsageError("Missing argument 'HYP'.")
    if options["classes"] and not options["train"]:
        raise click.UsageError("--classes needs --train.")
    grammar = None
    if options["grammar"]:
        from k2garb.grammar import load_grammar

        grammar = load_grammar(*options["grammar"])
    language = options["language"] or (grammar.main_rule.language if grammar else "en")
    vocabulary = None
    if options["vocab"]:
        from k2garb.building.texts import read_vocabulary

        vocabulary = read_vocabulary(options["vocab"], language)
    by = {name: name for name in options["by"]}
    if options["train"]:
        by["training"] = scoring.by_seen(options["train"], options["classes"], language)
    return scoring.score(
        references,
        scoring.read_transcripts(hyp or ref, "hyp", options["hyp_format"]),
        only=options["metric"],
        conventions=scoring.Conventions(options["spoken"], options["optional_words"], options["fragments"], language),
        grammar=grammar,
        vocabulary=vocabulary,
        by=by,
        baseline=options["baseline"] and scoring.read_transcripts(options["baseline"], "hyp", options["hyp_format"]),
        intervals=options["intervals"],
        resampling=scoring.Resampling(options["samples"], options["resample_by"], options["seed"]),
    )


def _write(report: "Report", options: dict[str, Any]) -> None:
    """Write the files asked for, or none if one of them cannot be made."""
    from k2garb.scoring import writers

    def page() -> str:
        from k2garb.scoring.page import to_html

        return to_html(report, not options["no_audio"], options["audio"])

    makers = {
        "html": page,
        "trn": lambda: writers.to_trn(report.comparison, "hyp"),
        "ref_trn": lambda: writers.to_trn(report.comparison, "ref"),
        "ctm": lambda: writers.to_ctm(report.comparison),
        "recogs": lambda: writers.to_recogs(report.comparison),
        "errs": lambda: writers.to_errs(report.comparison),
    }
    texts = {options[name]: makers[name]() for name in _OUTPUTS if options[name]}
    for path, text in texts.items():
        write_text(path, text)
