"""``k2garb tune``."""

import click

from k2garb.cli.options import chosen_model, model_options, token_options


@click.command()
@click.argument("lang", metavar="DIR")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--labels", metavar="FILE", help="References as `k2garb score` reads them.  [default: the cuts' own]")
@click.option("--false-accepts", type=click.FloatRange(0, 1), default=0.01, help="Share of off-topic recordings.")
@click.option("--dry-run", is_flag=True, help="Report, and store nothing.")
@model_options
@token_options
def tune(
    lang: str,
    inputs: tuple[str, ...],
    labels: str | None,
    false_accepts: float,
    dry_run: bool,
    model: str | None,
    device: str,
    exact: bool,
    tokens: str | None,
    blank: int | None,
    frame_shift: float | None,
) -> None:
    """Choose weights, penalties and a threshold on labelled recordings, and store them in DIR for this model.

    A label is a transcript, an intent with its slots, or both. A null intent marks a recording as off-topic.
    """
    from k2garb.experiments import tuning
    from k2garb.inputs.inputs import ManifestCut, Unreadable
    from k2garb.inputs.listing import read_inputs
    from k2garb.language.language import Language

    language, items = Language.load(lang), list(read_inputs(inputs))
    for item in items:
        if isinstance(item, Unreadable):
            raise item.error
        if not (labels or isinstance(item, ManifestCut)):
            raise click.UsageError("Audio files and arrays have no labels of their own. Give --labels FILE.")
    acoustic = chosen_model(model, device, tokens, blank, frame_shift, exact, language.locale)
    found = tuning.tune(language, acoustic, items, labels or [item.entry() for item in items], false_accepts)
    click.echo(found)
    if not dry_run:
        found.language.save(lang)
        click.echo(f"Stored in {lang}, for {acoustic.name or 'posteriors that come with --tokens'}.")
