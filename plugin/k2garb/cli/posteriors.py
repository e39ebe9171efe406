"""``k2garb posteriors``."""

from functools import partial
from pathlib import Path

import click

from k2garb.cli.job import run_and_exit
from k2garb.cli.options import chosen_model, input_options, model_options
from k2garb.jobs.shards import Shard


@click.command()
@input_options
@model_options
@click.option("--locale", metavar="CODE", default="en", help="Chooses the default model.  [default: en]")
@click.option("-o", "--output", metavar="DIR", required=True, type=Path, help="Gets cuts.jsonl.gz and arrays.")
def posteriors(
    inputs: tuple[str, ...],
    shard: Shard,
    dask: str | None,
    trust_manifest: bool,
    model: str | None,
    device: str,
    exact: bool,
    locale: str,
    output: Path,
) -> None:
    """Run the model on audio files, folders or cuts, and store its log-probs on Lhotse cuts.

    Of a transducer, the encoder's frames are stored. An input that fails is reported and left out, and the exit
    status is then 1.
    """
    from k2garb.jobs.tasks import Posteriors

    is_part = shard.total > 1 and not shard.joint
    manifest = output / (f"cuts.{shard.first}-of-{shard.total}.jsonl.gz" if is_part else "cuts.jsonl.gz")
    make_model = partial(chosen_model, model, device, exact=exact, locale=locale)
    task = Posteriors(make_model, output.resolve() / "posteriors", earlier=manifest.resolve())
    run_and_exit(task, inputs, manifest, shard, dask, trusted=trust_manifest)
