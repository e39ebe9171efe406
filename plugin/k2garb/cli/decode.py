"""``k2garb decode``."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.job import in_turns, run_and_exit, turn_options
from k2garb.cli.language import chosen_language, language_options
from k2garb.cli.lists import context_option
from k2garb.cli.options import (
    chosen_model,
    input_options,
    locale_option,
    model_options,
    settings_options,
    token_options,
)
from k2garb.cli.output import print_lines, print_table
from k2garb.files import files_read
from k2garb.jobs.shards import Shard

if TYPE_CHECKING:
    from k2garb.language.language import Language
    from k2garb.recognizer import Recognizer


@click.command()
@input_options
@language_options
@locale_option
@context_option
@model_options
@token_options
@click.option("--engine", default="auto", help="The search: auto, cpu, cuda or k2.")
@click.option("--threads", type=click.IntRange(min=1), help="Utterances searched at once.  [default: all cores]")
@click.option("-o", "--output", metavar="FILE", help="Write JSON Lines here, not to standard output.")
@click.option("--supervisions", is_flag=True, help="Write Lhotse supervisions with word alignments.")
@turn_options
@settings_options
def decode(
    inputs: tuple[str, ...],
    shard: Shard,
    dask: str | None,
    trust_manifest: bool,
    grammars: tuple[str, ...],
    preset: str | None,
    lang: str | None,
    lists: tuple[str, ...],
    lexicon: str | None,
    locale: str | None,
    context: tuple[str, ...],
    model: str | None,
    device: str,
    exact: bool,
    tokens: str | None,
    blank: int | None,
    frame_shift: float | None,
    output: str | None,
    supervisions: bool,
    turns: bool,
    pause: float | None,
    longest: float | None,
    **options: Any,
) -> None:
    """Recognise audio files, folders of them, Lhotse manifests, Shar folders or .npz files of log-probs.

    Every input gets one result. The exit status is 1 if any is an error.
    """
    from k2garb.jobs.tasks import Decode
    from k2garb.language.storage import FILE_NAME

    with files_read() as read:
        language = chosen_language(grammars, preset, lang, lists, lexicon, locale, context)
    described = model, device, tokens, blank, frame_shift, exact, language.locale
    task = Decode(partial(_recognizer, language, described, options), supervisions)
    show = None if output else print_table if sys.stdout.isatty() and not supervisions else print_lines
    run_and_exit(
        in_turns(task, turns, pause, longest),
        inputs,
        output,
        shard,
        dask,
        show,
        trusted=trust_manifest,
        depends_on=[Path(lang, FILE_NAME)] if lang else [],
        also_read=[*read, tokens],
    )


def _recognizer(language: "Language", model: tuple[Any, ...], options: dict[str, Any]) -> "Recognizer":
    from k2garb.recognizer import Recognizer

    return Recognizer(language, chosen_model(*model), **options)
