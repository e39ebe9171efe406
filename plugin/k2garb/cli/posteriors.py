"""``k2garb posteriors``."""

from itertools import islice
from pathlib import Path

import click

from k2garb.cli.options import input_options, model_options
from k2garb.cli.output import Failures, with_progress


@click.command()
@input_options
@model_options
@click.option(
    "-o", "--output", metavar="DIR", required=True, type=Path, help="Gets cuts.jsonl.gz and the arrays."
)
def posteriors(
    inputs: tuple[str, ...],
    shard: tuple[int, int],
    trust_manifest: bool,
    model: str | None,
    device: str,
    output: Path,
) -> None:
    """Run the model on audio files, folders or cut manifests, and store its log-probs on Lhotse cuts.

    An input that fails is reported and left out, and the exit status is then 1.
    """
    from k2garb.acoustic import load_model
    from k2garb.corpus.inputs import read_inputs
    from k2garb.jobs.posteriors import compute_posteriors

    failures = Failures()
    items = with_progress(islice(read_inputs(inputs, trust_manifest), shard[0], None, shard[1]), "Computing")
    name = "cuts.jsonl.gz" if shard[1] == 1 else f"cuts.{shard[0]}-of-{shard[1]}.jsonl.gz"
    compute_posteriors(items, load_model(model, device), output / name, failures.report)
    failures.exit()
