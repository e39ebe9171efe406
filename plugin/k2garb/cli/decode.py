"""``k2garb decode``."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.job import run_and_exit
from k2garb.cli.options import chosen_model, input_options, model_options, settings_options, token_options
from k2garb.cli.output import print_lines, print_table
from k2garb.jobs.shards import Shard

if TYPE_CHECKING:
    from k2garb.graph.language import Language
    from k2garb.recognizer import Recognizer


@click.command()
@input_options
@click.option("--grammar", "grammars", metavar="FILE", multiple=True, help="A grammar; may be repeated.")
@click.option("--preset", type=click.Choice(["grammar", "slm1", "slm1+g", "slm2"]), help="One of ten Bosch's systems.")
@click.option("--lang", metavar="DIR", help="A language that `k2garb build` stored.")
@click.option("--list", "lists", metavar="NAME=FILE", multiple=True, help="Replace a rule by a file's lines.")
@click.option("--lexicon", metavar="FILE", help="More spellings for words.")
@model_options
@token_options
@click.option("--engine", default="auto", help="The search: auto, cpu, cuda or k2.")
@click.option("--threads", type=click.IntRange(min=1), help="Utterances searched at once.  [default: all cores]")
@click.option("-o", "--output", metavar="FILE", help="Write JSON Lines here, not to standard output.")
@click.option("--supervisions", is_flag=True, help="Write Lhotse supervisions with word alignments.")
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
    model: str | None,
    device: str,
    exact: bool,
    tokens: str | None,
    blank: int | None,
    frame_shift: float | None,
    output: str | None,
    supervisions: bool,
    **options: Any,
) -> None:
    """Recognise audio files, folders of them, Lhotse cut manifests, Shar folders or .npz files of log-probs.

    Every input gets one result. The exit status is 1 if any is an error.
    """
    from k2garb.jobs.tasks import Decode

    sources = [
        *inputs,
        *grammars,
        *(entry.partition("=")[2] for entry in lists),
        *filter(None, (lexicon, tokens)),
    ]
    if output and Path(output).resolve() in {Path(path).resolve() for path in sources}:
        raise click.UsageError(f"-o would overwrite the input {output}.")
    language = _language(grammars, preset, lang, lists, lexicon)
    task = Decode(
        partial(_recognizer, language, (model, device, tokens, blank, frame_shift, exact), options), supervisions
    )
    show = None if output else print_table if sys.stdout.isatty() and not supervisions else print_lines
    stored = [Path(lang, "language.npz")] if lang else []
    run_and_exit(task, inputs, output, shard, dask, show, trusted=trust_manifest, depends_on=stored)


def _recognizer(language: "Language", model: tuple[Any, ...], options: dict[str, Any]) -> "Recognizer":
    from k2garb.recognizer import Recognizer

    return Recognizer(language, chosen_model(*model), **options)


def _language(
    grammars: tuple[str, ...],
    preset: str | None,
    lang: str | None,
    lists: tuple[str, ...],
    lexicon: str | None,
) -> "Language":
    from k2garb.grammar import Grammar, load_grammar
    from k2garb.graph.language import Language
    from k2garb.text.lexicon import read_lexicon

    if bool(grammars) == bool(lang) or (lang and preset):
        raise click.UsageError("Give either --grammar FILE, with --preset if you like, or --lang DIR.")
    if not all("=" in entry for entry in lists):
        raise click.UsageError("Write --list as NAME=FILE.")
    if lang:
        language = Language.load(lang)
    elif preset:
        from k2garb.building.build import preset_language

        language = preset_language(Grammar.union(map(load_grammar, grammars)), preset)
    else:
        language = Language.from_grammar(Grammar.union(map(load_grammar, grammars)))
    if lists:
        from k2garb.building.class_files import read_list

        files = (entry.split("=", 1) for entry in lists)
        language = language.with_lists({name: list(read_list(name, path).weights) for name, path in files})
    if lexicon:
        language = replace(language, lexicon={**language.lexicon, **read_lexicon(lexicon)})
    return language
