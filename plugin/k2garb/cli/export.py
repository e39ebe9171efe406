"""``k2garb export``."""

from typing import Any

import click

from k2garb.cli.options import chosen_model, settings_options
from k2garb.files import files_read


@click.command()
@click.argument("lang", metavar="DIR")
@click.option(
    "--format",
    required=True,
    type=click.Choice(["k2", "openfst", "arpa"], case_sensitive=False),
    help="An icefall lang directory; HLG.fst for kaldi-decoder and sherpa-onnx; or the n-gram.",
)
@click.option("-o", "--output", metavar="OUT_DIR", required=True, help="The folder for the export.")
@click.option("--model", metavar="NAME", help="The model whose tokens to use.  [default: nvidia/parakeet-ctc-0.6b]")
@click.option("--tokens", metavar="FILE", help="Its tokens.txt, in place of --model.")
@click.option("--blank", type=int, help="With --tokens: blank's column, if no token is named like it.")
@click.option("--uppercase", is_flag=True, help="Write a graph's words in capitals, as in LibriSpeech.")
@settings_options
def export(
    lang: str,
    format: str,
    output: str,
    model: str | None,
    tokens: str | None,
    blank: int | None,
    uppercase: bool,
    **settings: Any,
) -> None:
    """Write a stored language for other tools, and list the files. No model's weights are loaded.

    A graph holds the weights and penalties. Slots, confidence, rejection and rescoring stay with k2garb.
    """
    from k2garb.export import export_arpa, export_k2, export_openfst
    from k2garb.export.folder import check_inputs
    from k2garb.language.kinds import NgramMixture
    from k2garb.language.language import Language
    from k2garb.recognizer import Recognizer

    language = Language.load(lang)
    if format == "arpa":
        files = export_arpa(language, output)
        if not isinstance(language.kind, NgramMixture) or len(language.kind.model.parts) > 1:
            click.echo("ARPA holds one n-gram, and no grammar or mixture: this is the nearest.", err=True)
    else:
        if model and tokens:
            raise click.UsageError("--tokens stands in place of --model.")
        any_shift = 0.04 if tokens else None  # A graph does not depend on the frame rate.
        with files_read() as read:
            recognizer = Recognizer(language, chosen_model(model, "cpu", tokens, blank, any_shift), **settings)
        check_inputs(output, format, read)
        files = (export_k2 if format == "k2" else export_openfst)(recognizer, output, uppercase)
    click.echo("\n".join(map(str, files)))
