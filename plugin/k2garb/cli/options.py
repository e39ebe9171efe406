"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from k2garb.config.schema import OTHERS, Choice, ChoiceByIntent, Described, Flag, Number, Phrases, locale_code, schema
from k2garb.jobs.shards import Shard, rank_device
from k2garb.settings import Settings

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


def field_options(record: type) -> Decorator:
    """Return an option for each described field of a dataclass. Its value is None where the user gave none."""
    return together(*(_field_option(name, field) for name, field in schema(record).items()))


def _field_option(name: str, field: Described) -> Decorator:
    flag, kind = name.replace("_", "-"), field.kind
    shown = ("on" if field.default else "off") if isinstance(field.default, bool) else field.default
    about = field.about if shown in (None, ()) else f"{field.about}  [default: {shown}]"
    match kind:
        case Flag():
            return click.option(f"--{flag}/--no-{flag}", name, default=None, help=about)
        case Phrases():
            return click.option(f"--{flag}", metavar="PHRASE", multiple=True, callback=_or_none, help=about)
        case ChoiceByIntent():
            return click.option(f"--{flag}", metavar="[INTENT=]WHICH", multiple=True, callback=_by_intent, help=about)
        case Choice():
            return click.option(f"--{flag}", type=click.Choice(kind.names, case_sensitive=False), help=about)
        case Number():
            return click.option(f"--{flag}", type=int if kind.whole else float, help=about)
    return click.option(f"--{flag}", help=about)


def _or_none(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    return values or None


def _by_intent(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | dict[str, str] | None:
    pairs = (value.rpartition("=") for value in values)
    chosen = {intent.strip() or OTHERS: choice.strip() for intent, _, choice in pairs}
    return chosen[OTHERS] if chosen.keys() == {OTHERS} else chosen or None


settings_options = field_options(Settings)

locale_option = click.option(
    "--locale",
    metavar="CODE",
    callback=lambda context, option, code: code and locale_code(code),
    help="The language of text, and of a grammar that declares none.  [default: en]",
)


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
    click.option(
        "--model", metavar="NAME", help="A CTC model's or a transducer's name or folder.  [default: by locale]"
    ),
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
    locale: str = "en",
) -> "AcousticModel":
    """Return the model that ``model_options`` and ``token_options`` describe."""
    from k2garb.acoustic import AcousticModel, load_model
    from k2garb.acoustic.languages import default_model
    from k2garb.tokens.tokens import Tokens

    if tokens is None:
        if blank is not None or frame_shift is not None:
            raise click.UsageError("--blank and --frame-shift go with --tokens.")
        return load_model(model or default_model(locale), rank_device(device), exact)
    if model is not None or frame_shift is None:
        raise click.UsageError("--tokens needs --frame-shift, and stands in place of --model.")
    return AcousticModel(Tokens.from_file(tokens, blank), frame_shift)


def state_option(help: str) -> Callable[[Any], Any]:
    return click.option("--state", metavar="NAME", callback=_named, help=help)


def _named(context: click.Context, option: click.Parameter, state: str | None) -> str | None:
    """An unset shell variable gives an empty name, which must not enable every command."""
    if state == "":
        raise click.BadParameter("The name is empty. Give a dialogue state, or leave the option out.")
    return state
