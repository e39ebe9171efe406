"""``k2garb serve``."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from ipaddress import ip_network
from typing import Any

import click

from k2garb.cli.language import chosen_language, language_options
from k2garb.cli.lists import context_option
from k2garb.cli.options import chosen_model, locale_option, model_options, settings_options
from k2garb.errors import K2garbError, Place
from k2garb.extras import import_extra
from k2garb.files import read_text
from k2garb.live import defaults
from k2garb.service.access import WEBSOCKET, WYOMING, Access, Address
from k2garb.service.limits import Limits

_LANGUAGE = ("grammars", "preset", "lang", "lists", "lexicon", "locale", "context")
_STREAM = ("sample_rate", "pause", "complete_pause", "partials")
_TOKEN = "K2GARB_TOKEN"


@click.command()
@language_options
@locale_option
@context_option
@model_options
@click.option("--wyoming", metavar="tcp://HOST:PORT", help="Serve Home Assistant here.")
@click.option("--websocket", metavar="HOST:PORT", help="Serve vosk-server's clients, and /health, here.")
@click.option(
    "--fallback",
    type=click.Choice(["empty", "transcript"]),
    default="empty",
    help="The text of a turn with no accepted command: none, or the model's own.",
)
@click.option("--token-file", metavar="FILE", help=f"Require the token in this file.  [default: ${_TOKEN}, if set]")
@click.option("--trust", metavar="NETWORK", type=ip_network, multiple=True, help="Addresses that need no token.")
@click.option("--origin", "origins", metavar="URL", multiple=True, help="Let web pages of this origin connect.")
@click.option("--max-streams", type=click.IntRange(1, 10_000), default=Limits.streams, help="Refuse any more.")
@click.option("--idle-timeout", type=click.FloatRange(1), default=Limits.idle, help="Seconds to wait for a message.")
@click.option("--sampling-rate", "sample_rate", default=8000, help="Of a WebSocket client that states none.")
@click.option("--pause", default=defaults.PAUSE, help="Seconds without speech that end a WebSocket's turn.")
@click.option("--complete-pause", default=defaults.COMPLETE_PAUSE, help="The same, once the grammar cannot go on.")
@click.option("--partials", is_flag=True, help="Give partial results while someone speaks, at more passes a turn.")
@click.option("--log-results", is_flag=True, help="Log each result, with all that was said.")
@settings_options
def serve(
    model: str | None,
    device: str,
    exact: bool,
    wyoming: str | None,
    websocket: str | None,
    fallback: str,
    token_file: str | None,
    trust: tuple[Any, ...],
    origins: tuple[str, ...],
    max_streams: int,
    idle_timeout: float,
    log_results: bool,
    **settings: Any,
) -> None:
    """Serve live streams with one model, until SIGTERM or Ctrl-C.

    With neither address, it serves Wyoming on 127.0.0.1:10300 and WebSocket on 127.0.0.1:2700. The language is
    loaded again when its files change.
    """
    for library in ("wyoming", "websockets"):
        import_extra(library, "Install k2garb's extra 'serve'")
    import asyncio

    from k2garb.acoustic import AcousticModel
    from k2garb.recognizer import Recognizer
    from k2garb.service import server
    from k2garb.service.config import StreamOptions
    from k2garb.service.queued_model import shared_by_streams
    from k2garb.service.reloading import Reloader
    from k2garb.service.service import Service

    addresses, token = chosen_addresses(wyoming, websocket), _token(token_file)
    if trust and token is None:
        raise click.UsageError("--trust spares clients the token, and there is none. Give --token-file too.")
    options = StreamOptions().updated({name: settings.pop(name) for name in _STREAM})
    source = {name: settings.pop(name) for name in _LANGUAGE}

    locales: list[str] = []

    @cache
    def shared_model(locale: str) -> AcousticModel:
        return shared_by_streams(chosen_model(model, device, exact=exact, locale=locale))

    def load() -> Recognizer:
        language = chosen_language(**source)
        locales.append(language.locale)  # Open streams keep their model, so the first one chooses it.
        return Recognizer(language, shared_model(locales[0]), threads=1, **settings)

    languages = Reloader(load, filter(os.path.isdir, source["grammars"]))
    languages.recognizer.stream().warm_up()
    service = Service(
        languages,
        options=options,
        access=Access(token, trust, origins),
        limits=Limits(streams=max_streams, idle=idle_timeout),
        fallback=fallback == "transcript",
        log_results=log_results,
    )
    with _logging(), _frozen_heap():
        asyncio.run(server.serve(service, addresses))


def chosen_addresses(wyoming: str | None, websocket: str | None) -> dict[str, Address]:
    """Return the address for each scheme that is to be served."""
    given = {"tcp": wyoming, "ws": websocket}
    addresses = {scheme: Address.parse(text, scheme) for scheme, text in given.items() if text is not None}
    return addresses or {"tcp": WYOMING, "ws": WEBSOCKET}


def _token(path: str | None) -> str | None:
    """No option takes the token itself, since every user of a machine can read a command line."""
    token = os.environ.get(_TOKEN) if path is None else read_text(path)
    if token is not None and not (len(token.split()) == 1 and token.isascii()):
        raise K2garbError("The token is not one word of ASCII", Place(path or _TOKEN), "Write a long, random one")
    return token and token.strip()


@contextmanager
def _frozen_heap() -> Iterator[None]:
    """Hide the libraries' objects from the collector, since a full collection stops every stream while it walks."""
    gc.freeze()
    gc.collect()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def _logging() -> Iterator[None]:
    log, handler = logging.getLogger("k2garb.service"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
