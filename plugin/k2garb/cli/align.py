"""``k2garb align``."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click

from k2garb.cli.job import run_and_exit
from k2garb.cli.kinds import check_same_kind
from k2garb.cli.options import chosen_model, input_options, locale_option, model_options, token_options
from k2garb.cli.output import print_lines
from k2garb.files import check_output, write_text
from k2garb.jobs.shards import Shard
from k2garb.manifests.jsonl import Entry

_COST = click.FloatRange(0, 1000)


@click.command()
@input_options
@model_options
@token_options
@click.option("--lexicon", metavar="FILE", help="Further spellings of words.")
@locale_option
@click.option("--garbage-entry", type=_COST, help="Cost of a stretch of speech that the transcript leaves out.")
@click.option("--skip-penalty", type=_COST, help="Cost of a word of the transcript that was not said.")
@click.option("-o", "--output", metavar="FILE", help="Write JSON Lines here, or ctm if the name ends in .ctm.")
@click.option("--supervisions", is_flag=True, help="Write the Lhotse supervisions, with word alignments.")
def align(
    inputs: tuple[str, ...],
    shard: Shard,
    dask: str | None,
    trust_manifest: bool,
    model: str | None,
    device: str,
    exact: bool,
    tokens: str | None,
    blank: int | None,
    frame_shift: float | None,
    lexicon: str | None,
    locale: str | None,
    output: str | None,
    supervisions: bool,
    **penalties: float | None,
) -> None:
    """Find the time of each word of the transcripts in Lhotse cut manifests.

    GARB covers speech that a transcript leaves out, and a word that was not said has "said": false. Every
    supervision gets one result. The exit status is 1 if any is an error.
    """
    from k2garb.jobs.alignment import Align
    from k2garb.tokens.lexicon import read_lexicon

    sources = [path for path in (lexicon, tokens) if path]
    check_output(output, [*inputs, *sources])
    is_ctm = bool(output and output.lower().removesuffix(".gz").endswith(".ctm"))
    if is_ctm and (supervisions or shard.total > 1):
        raise click.UsageError("A ctm is written by one process, and does not go with --supervisions or shards.")
    task = Align(
        partial(chosen_model, model, device, tokens, blank, frame_shift, exact),
        supervisions or is_ctm,
        read_lexicon(lexicon) if lexicon else {},
        locale or "en",
        {name: value for name, value in penalties.items() if value is not None},
    )
    if output and is_ctm:
        check_same_kind(output, "ctm")
        run_and_exit(task, inputs, None, shard, dask, partial(_write_ctm, Path(output)), trusted=trust_manifest)
    else:
        show = None if output else print_lines
        run_and_exit(task, inputs, output, shard, dask, show, trusted=trust_manifest, depends_on=sources)


def _write_ctm(path: Path, entries: Iterable[Entry]) -> None:
    """A run in which nothing was aligned leaves an earlier file as it is."""
    from k2garb.jobs.alignment import to_ctm

    if aligned := [entry for entry in entries if "alignment" in entry]:
        write_text(path, to_ctm(aligned))
