"""``k2garb decode``."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.options import chosen_model, input_options, model_options, settings_options, token_options
from k2garb.cli.output import Failures, print_lines, print_table, with_progress

if TYPE_CHECKING:
    from k2garb.graph.language import Language


@click.command()
@input_options
@click.option("--grammar", "grammars", metavar="FILE", multiple=True, help="A grammar; may be repeated.")
@click.option("--lang", metavar="DIR", help="A language that `k2garb build` stored.")
@click.option("--list", "lists", metavar="NAME=FILE", multiple=True, help="Replace a rule by a file's lines.")
@click.option("--lexicon", metavar="FILE", help="More spellings for words.")
@model_options
@token_options
@click.option("--engine", default="auto", help="The search: auto, cpu or k2.")
@click.option(
    "--threads", type=click.IntRange(min=1), help="Utterances searched at once.  [default: all cores]"
)
@click.option("-o", "--output", metavar="FILE", help="Write JSON Lines here, not to standard output.")
@click.option("--supervisions", is_flag=True, help="Write Lhotse supervisions with word alignments.")
@settings_options
def decode(
    inputs: tuple[str, ...],
    shard: tuple[int, int],
    trust_manifest: bool,
    grammars: tuple[str, ...],
    lang: str | None,
    lists: tuple[str, ...],
    lexicon: str | None,
    model: str | None,
    device: str,
    tokens: str | None,
    blank: int | None,
    frame_shift: float | None,
    output: str | None,
    supervisions: bool,
    **options: Any,
) -> None:
    """Recognise audio files, folders of them, Lhotse cut manifests or .npz files of log-probs.

    Every input gets one result. The exit status is 1 if any is an error.
    """
    from k2garb.corpus.inputs import read_inputs
    from k2garb.corpus.manifests import write_manifest
    from k2garb.corpus.supervisions import as_supervisions
    from k2garb.recognizer import Recognizer

    if output and Path(output).resolve() in {Path(path).resolve() for path in (*inputs, *grammars)}:
        raise click.UsageError(f"-o would overwrite the input {output}.")
    language = _language(grammars, lang, lists, lexicon)
    recognizer = Recognizer(language, chosen_model(model, device, tokens, blank, frame_shift), **options)
    items = islice(read_inputs(inputs, trust_manifest), shard[0], None, shard[1])
    failures = Failures()

    def recognize(items: Any) -> Any:
        results = failures.watch(recognizer.recognize_all(items))
        return with_progress(results, "Decoded") if output or not supervisions else results

    if not (output or supervisions) and sys.stdout.isatty():
        print_table(recognize(items))
    else:
        entries = (
            as_supervisions(items, recognize) if supervisions else (r.to_dict() for r in recognize(items))
        )
        write_manifest(output, entries) if output else print_lines(entries)
    failures.exit()


def _language(
    grammars: tuple[str, ...], lang: str | None, lists: tuple[str, ...], lexicon: str | None
) -> "Language":
    from dataclasses import replace

    from k2garb.files import read_text
    from k2garb.grammar import Grammar, load_grammar
    from k2garb.graph.language import Language
    from k2garb.text.lexicon import read_lexicon

    if bool(grammars) == bool(lang):
        raise click.UsageError("Give either --grammar FILE or --lang DIR.")
    if not all("=" in entry for entry in lists):
        raise click.UsageError("Write --list as NAME=FILE.")
    language = (
        Language.load(lang) if lang else Language.from_grammar(Grammar.union(map(load_grammar, grammars)))
    )
    if lists:
        files = (entry.split("=", 1) for entry in lists)
        language = language.with_lists(
            {
                name: [line.strip() for line in read_text(path).split("\n") if line.strip()]
                for name, path in files
            }
        )
    if lexicon:
        language = replace(language, lexicon={**language.lexicon, **read_lexicon(lexicon)})
    return language
