"""``k2garb listen``."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.language import chosen_language, language_options
from k2garb.cli.lists import context_option
from k2garb.cli.options import chosen_model, locale_option, model_options, settings_options
from k2garb.cli.output import print_lines, print_live
from k2garb.live import defaults

if TYPE_CHECKING:
    from k2garb.live import Stream


@click.command()
@language_options
@locale_option
@context_option
@model_options
@click.option("--microphone", metavar="NAME", help="A device's number, or part of its name.")
@click.option("--sampling-rate", type=click.IntRange(4000, 384000), help="[default: 16000, or the microphone's]")
@click.option("--channels", type=click.IntRange(1, 16), default=1, help="They are mixed down.")
@click.option("--pause", default=defaults.PAUSE, help="Seconds without speech that end a turn.")
@click.option("--complete-pause", default=defaults.COMPLETE_PAUSE, help="The same, once the grammar cannot go on.")
@click.option("--no-input", default=defaults.NO_INPUT, help="Report so many seconds without speech; 0 never does.")
@click.option("--longest", default=defaults.LONGEST, help="Cut a turn after so many seconds.")
@click.option("--partials/--no-partials", default=None, help="Give partial results.  [default: on a terminal]")
@settings_options
def listen(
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
    microphone: str | None,
    sampling_rate: int | None,
    channels: int,
    partials: bool | None,
    **settings: Any,
) -> None:
    """Recognise a microphone turn by turn, or 16-bit little-endian PCM that is piped to standard input.

    Ctrl-C stops it.
    """
    from k2garb.live import sources
    from k2garb.recognizer import Recognizer

    options = {name: settings.pop(name) for name in ("state", "pause", "complete_pause", "no_input", "longest")}
    language = chosen_language(grammars, preset, lang, lists, lexicon, locale, context)
    recognizer = Recognizer(language, chosen_model(model, device, exact=exact, locale=language.locale), **settings)
    recognizer.stream(**options).warm_up()
    source = (
        sources.microphone(microphone, sampling_rate, channels)
        if microphone or sys.stdin.isatty()
        else nullcontext(sources.piped(sys.stdin.buffer, sampling_rate or 16000, channels))  # type: ignore[arg-type]
    )
    watched = sys.stdout.isatty()
    with suppress(KeyboardInterrupt), source as (chunks, rate, channels):
        partials = watched if partials is None else partials
        stream = recognizer.stream(sampling_rate=rate, channels=channels, partials=partials, **options)
        click.echo("Listening.", err=True)
        (print_live if watched else print_lines)(result.to_dict() for result in stream.run(_marked(chunks, stream)))


def _marked(chunks: Iterable[bytes | None], stream: "Stream") -> Iterator[bytes]:
    """Yield the audio, and tell the stream and the user wherever some was lost."""
    for chunk in chunks:
        if chunk is None:
            stream.mark_dropout()
            click.echo(f"The microphone's buffer overflowed at {stream.time:.1f} s, and audio was lost.", err=True)
        else:
            yield chunk
