"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from k2garb.jobs.shards import Shard, rank_device
from k2garb.settings import Settings, setting_type

if TYPE_CHECKING:
    from k2garb.acoustic import AcousticModel

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    """Return one decorator that adds all of these options."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _setting_option(name: str, about: str, default: Any) -> Decorator:
    flag, kind = name.replace("_", "-"), setting_type(name)
    names = f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"
    shown = (
        ""
        if default is None
        else f"  [default: { ({True: 'on', False: 'off'}[default] if kind is bool else default) }]"
    )
    return click.option(names, name, type=kind, default=None, help=about + shown)


settings_options = together(*(_setting_option(s.name, s.metadata["about"], s.default) for s in fields(Settings)))
"""An option for each field of :class:`Settings`; None where the user gave none."""


def _shard(context: click.Context, option: click.Parameter, value: str | None) -> Shard:
    if value is None:
        return Shard.from_environment()
    index, _, count = value.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
        raise click.BadParameter("write it as I/N, with I from 0 to N-1")
    return Shard(int(index), int(count))


input_options = together(
    click.argument("inputs", nargs=-1, required=True, metavar="INPUT..."),
    click.option("--shard", metavar="I/N", callback=_shard, help="Take every Nth input, from the Ith (from 0)."),
    click.option("--dask", metavar="ADDRESS", help="Do the work on the cluster of this Dask scheduler."),
    click.option("--trust-manifest", is_flag=True, help="Let a manifest run commands and fetch URLs."),
)

model_options = together(
    click.option("--model", metavar="NAME", help="A CTC model's name or folder.  [default: nvidia/parakeet-ctc-0.6b]"),
    click.option("--device", default="auto", help="Where the model runs: auto, cpu, cuda, cuda:1..."),
    click.option("--exact", is_flag=True, help="Run the model in float32, once, on the audio as it is."),
)

token_options = together(
    click.option("--tokens", metavar="FILE", help="The posteriors' tokens, in place of --model."),
    click.option("--blank", type=int, help="With --tokens: blank's column, if no token is named like it."),
    click.option("--frame-shift", type=float, help="With --tokens: seconds a frame."),
)


def chosen_model(
    model: str | None,
    device: str,
    tokens: str | None = None,
    blank: int | None = None,
    frame_shift: float | None = None,
    exact: bool = False,
) -> "AcousticModel":
    """Return the model that ``model_options`` and ``token_options`` describe."""
    from k2garb.acoustic import AcousticModel, load_model
    from k2garb.tokens.tokens import Tokens

    if tokens is None:
        if blank is not None or frame_shift is not None:
            raise click.UsageError("--blank and --frame-shift go with --tokens.")
        return load_model(model, rank_device(device), exact)
    if model is not None or frame_shift is None:
        raise click.UsageError("--tokens needs --frame-shift, and stands in place of --model.")
    return AcousticModel(Tokens.from_file(tokens, blank), frame_shift)
