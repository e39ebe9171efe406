"""Speech to text over Wyoming, the protocol of Home Assistant's voice services."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any, cast

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.ping import Ping, Pong

from k2garb.config.schema import locale_code
from k2garb.errors import K2garbError
from k2garb.result import Seconds
from k2garb.service.access import Address
from k2garb.service.audio import pcm_settings
from k2garb.service.config import StreamOptions, TurnOptions, as_object, check_keys, checked_object
from k2garb.service.limits import Refusal
from k2garb.service.service import Service, refusal
from k2garb.service.session import Session

_CLOSE: Seconds = 2.0
_NEVER: Seconds = 600.0
_ONE_TURN = StreamOptions(pause=_NEVER, complete_pause=_NEVER, longest=_NEVER)
"""The client says where the turn ends. The model still runs in a pause, so the result is often ready by then."""


async def listen(service: Service, address: Address) -> asyncio.Server:
    """Start to serve. The library's own server is not used, since it takes messages of any size."""
    return await asyncio.start_server(partial(_handle, service, set()), *address)


async def _handle(
    service: Service, connected: set[asyncio.StreamWriter], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    peer = (writer.get_extra_info("peername") or ("",))[0]
    connected.add(writer)
    try:
        if len(connected) > (most := max(service.limits.connections, 2 * service.limits.streams)):
            raise Refusal("busy", f"The service already has {most} connections", "Connect again later")
        await _Conversation(service, _BoundedReader(reader, service.limits.message), writer, peer).run()
    except (ConnectionError, EOFError):
        pass
    except Exception as error:
        told = refusal(error, peer)
        with suppress(OSError):
            async with asyncio.timeout(_CLOSE):
                await async_write_event(Error(str(told), told.code).event(), writer)
                writer.write_eof()
                while await reader.read(1 << 16):  # To close with input unread would make TCP drop the error.
                    pass
    finally:
        connected.remove(writer)
        if writer.transport.get_write_buffer_size():
            writer.transport.abort()
        writer.close()


class _BoundedReader:
    """Reads events. The library's function alone allocates any length, and takes a malformed event for the end."""

    def __init__(self, reader: asyncio.StreamReader, most: int) -> None:
        self._reader, self._most = reader, most

    async def event(self) -> Event:
        """Return the next event, or raise ``EOFError``."""
        with suppress(AttributeError, KeyError, TypeError, RecursionError):
            event = await async_read_event(cast(asyncio.StreamReader, self))
            if event and isinstance(event.type, str) and isinstance(event.data, dict | None):
                return replace(event, data=event.data or {})
        raise K2garbError(
            "The message is no Wyoming event", remedy="Send a line of JSON with a type, and then its data"
        )

    async def readline(self) -> bytes:
        try:
            return await self._reader.readuntil()
        except asyncio.LimitOverrunError as error:
            raise Refusal("too-large", "The event's first line is over 64 KiB", "Send its data after it") from error

    async def readexactly(self, size: int) -> bytes:
        if size > self._most:
            raise Refusal("too-large", f"The event is over {self._most:,} bytes", "Send shorter chunks or lists")
        return await self._reader.readexactly(size)


class _Conversation:
    """Requests, one after another. Each has a stream of its own, so nothing carries over."""

    def __init__(self, service: Service, reader: _BoundedReader, writer: asyncio.StreamWriter, peer: str) -> None:
        self._service, self._reader, self._writer, self._peer = service, reader, writer, peer

    async def run(self) -> None:
        event = await self._next(in_turn=False)
        while True:
            context = self._context(event)
            with self._service.session(_ONE_TURN) as session:
                await self._service.in_thread(session.configure, context)
                restart = await self._request(session, event)
            event = restart or await self._next(in_turn=False)

    def _context(self, event: Event) -> dict[str, Any]:
        """Return the settings in a request's first event, if its client may make it."""
        service = self._service
        data = checked_object(event.data, service.limits) if Transcribe.is_type(event.type) else {}
        context = as_object(data.get("context"), "context")
        if not service.access.admits(self._peer, context.get("token")):
            raise Refusal("unauthorized", "The token is wrong or missing", "Give it in the context of transcribe")
        locale = service.languages.recognizer.language.locale
        if data.get("language") and locale_code(str(data["language"])[:40]) != locale:
            raise K2garbError(f"The service recognises the language {locale}", remedy="Choose that one")
        check_keys(context)
        return {key: context[key] for key in (*vars(TurnOptions()), "gestures") if key in context}

    async def _request(self, session: Session, event: Event) -> Event | None:
        """Answer the request that starts with this event. Return the first of another, if the client starts again."""
        service = self._service
        if Transcribe.is_type(event.type):
            event = await self._next(in_turn=True)
        form = None
        while not AudioStop.is_type(event.type):
            if Transcribe.is_type(event.type):
                return event
            if AudioStart.is_type(event.type) and session.time:
                raise K2garbError("audio-start came in the middle of the audio", remedy="Send audio-stop first")
            audio = _audio(event)
            if (stated := pcm_settings(audio.rate, audio.width, audio.channels)) != form:
                session.configure(form := stated)
            if session.time + audio.seconds > service.limits.request:
                cause = f"The request has over {service.limits.request:g} s of audio"
                raise Refusal("too-long", cause, "Send audio-stop after each command")
            await service.in_thread(session.feed, audio.audio)
            event = await self._next(in_turn=True)
        (result,) = await service.in_thread(session.end_turn)
        service.record([result])
        locale = service.languages.recognizer.language.locale
        await self._send(Transcript(service.text(result), {"result": result.to_dict()}, locale).event())
        return None

    async def _next(self, in_turn: bool) -> Event:
        """Return the next event of a request. Others are answered meanwhile or, as the protocol asks, dropped."""
        while True:
            event = await self._service.receive(self._reader.event, in_turn)
            if any(kind.is_type(event.type) for kind in (AudioChunk, Transcribe, AudioStart, AudioStop)):
                return event
            if Describe.is_type(event.type):
                await self._send(_info(self._service).event())
            elif Ping.is_type(event.type):
                await self._send(Pong(checked_object(event.data, self._service.limits).get("text")).event())

    async def _send(self, event: Event) -> None:
        await self._service.send(async_write_event(event, self._writer))


def _audio(event: Event) -> AudioChunk:
    """Return a chunk; an empty one for ``audio-start``."""
    if any(event.data.get(key) is None for key in ("rate", "width", "channels")):
        raise K2garbError(f"{event.type} lacks its rate, width or channels", remedy="Give all three")
    return AudioChunk.from_event(event)


def _info(service: Service) -> Info:
    """Home Assistant offers the models' languages. The model's own name is not told, since it may be a path."""
    common: dict[str, Any] = {"name": "k2garb", "attribution": Attribution("k2garb", ""), "installed": True}
    common |= {"description": "Recognition of a grammar's commands", "version": version("k2garb")}
    model = AsrModel(**common, languages=[service.languages.recognizer.language.locale])
    return Info(asr=[AsrProgram(**common, models=[model])])
