"""The ``k2garb`` executable. A command's module is imported only when that command runs."""

import errno
from importlib import import_module
from typing import Any

import click

from k2garb.errors import K2garbError
from k2garb.terminal import printable

COMMANDS = {
    "align": "Find the time of each word of a transcript.",
    "build": "Compile grammars and text into a stored language.",
    "corpus": "Prepare, validate or describe a dialogue corpus.",
    "compare": "Build, decode and score several systems, for tables and plots.",
    "decode": "Recognise audio or stored posteriors.",
    "export": "Write a language as a k2 or OpenFst graph, or as ARPA.",
    "grammar": "Check, match, sample, count or draw a grammar.",
    "listen": "Recognise a microphone, or raw PCM, turn by turn.",
    "lm": "Perplexity, coverage and n-best rescoring.",
    "parse": "Understand typed text, or another recogniser's output.",
    "posteriors": "Run the acoustic model once and store its output.",
    "score": "Score results against references.",
    "serve": "Serve live streams over Wyoming and WebSocket.",
    "tune": "Choose weights and a threshold on labelled recordings.",
}


class _Commands(click.Group):
    """Finds the command ``x`` in the module ``k2garb.cli.x``, and prints users' errors plainly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"k2garb.cli.{name}"), name) if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except K2garbError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="k2garb")
def main() -> None:
    """Garbage-aware speech recognition from a grammar and any CTC model."""
