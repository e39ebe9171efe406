"""vosk-server's WebSocket protocol, and the health check on the same port."""

import asyncio
import json
import logging
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from k2garb.errors import K2garbError
from k2garb.live import TurnResult
from k2garb.result import Seconds
from k2garb.service.access import Address
from k2garb.service.config import as_object, read_message
from k2garb.service.limits import Code, Refusal
from k2garb.service.service import Service, Stopping, refusal
from k2garb.service.session import Session
from k2garb.service.vosk_replies import final_reply

_OPEN: Seconds = 5.0
_CLOSE: Seconds = 2.0
_CLOSE_CODES: dict[Code, CloseCode] = {
    "too-large": CloseCode.MESSAGE_TOO_BIG,
    "busy": CloseCode.TRY_AGAIN_LATER,
    "stopping": CloseCode.GOING_AWAY,
    "internal": CloseCode.INTERNAL_ERROR,
}
_STALE = "This stream keeps an earlier language, since the latest lacks its state or one of its lists."


async def listen(service: Service, address: Address) -> Server:
    """Start to serve."""
    return await serve(
        partial(_handle, service),
        *address,
        process_request=partial(_screen, service),
        compression=None,
        server_header=None,
        ping_timeout=None,  # A pong waits behind all the audio of a client that sends faster than real time.
        open_timeout=_OPEN,
        close_timeout=_CLOSE,
        max_size=service.limits.message,
        max_queue=4,
        logger=logging.Logger("websockets", logging.CRITICAL),  # It would log messages and tokens when debugging.
    )


def _screen(service: Service, connection: ServerConnection, request: Request) -> Response | None:
    """Answer a health check, or a client that may not connect."""
    headers, (path, _, query) = request.headers, request.path.partition("?")
    host = ",".join(headers.get_all("Host"))
    if not all(service.access.allows_origin(origin, host) for origin in headers.get_all("Origin")):
        return connection.respond(HTTPStatus.FORBIDDEN, "Pages of this origin may not connect. See --origin.\n")
    if path == "/health":
        response = connection.respond(HTTPStatus.OK, json.dumps(service.health()) + "\n")
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "application/json"
        return response
    bearers = [value[7:].strip() for value in headers.get_all("Authorization") if value[:7].lower() == "bearer "]
    token = next(iter(bearers or parse_qs(query).get("token", [])), None)
    if not service.access.admits(connection.remote_address[0], token):
        response = connection.respond(HTTPStatus.UNAUTHORIZED, "Give the token after Authorization: Bearer.\n")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    return None


async def _handle(service: Service, connection: ServerConnection) -> None:
    """Every error ends the connection: a client that went on with the wrong lists would get wrong commands."""
    peer, code = connection.remote_address[0], CloseCode.NORMAL_CLOSURE
    try:
        with service.session(service.options) as session:
            await _Conversation(service, session, connection).run()
    except ConnectionClosed:
        return
    except Exception as error:
        told = refusal(error, peer)
        code = _CLOSE_CODES.get(told.code, CloseCode.POLICY_VIOLATION)
        with suppress(ConnectionClosed, TimeoutError):
            await asyncio.wait_for(connection.send(json.dumps({"error": str(told), "code": told.code})), _CLOSE)
    try:
        await asyncio.wait_for(connection.close(code), _CLOSE)
    except TimeoutError:
        connection.transport.abort()


class _Conversation:
    """A message of audio, ``reset`` or ``eof`` gets exactly one reply, and ``config`` gets none."""

    def __init__(self, service: Service, session: Session, connection: ServerConnection) -> None:
        self._service, self._session, self._connection = service, session, connection
        self._partial = ""

    async def run(self) -> None:
        service, session = self._service, self._session
        try:
            while await self._answer(await service.receive(self._connection.recv, session.in_turn)):
                pass
        except Stopping:
            if session.in_turn:
                await self._reply(await service.in_thread(session.end_turn, True))
            raise

    async def _answer(self, message: str | bytes) -> bool:
        """Return whether the conversation goes on."""
        service, session = self._service, self._session
        if isinstance(message, bytes):
            await self._reply(await service.in_thread(session.feed, message))
            if session.talk > service.limits.talk:
                cause = f"There was no pause in {service.limits.talk:g} s of speech"
                raise Refusal("too-long", cause, "Check the microphone, or use k2garb decode --turns")
            return True
        data = await service.in_thread(read_message, message, service.limits)
        if not data or not data.keys() <= {"config", "reset", "eof"}:
            raise K2garbError("A text message holds config, reset or eof", remedy='Write {"config": {"state": "ask"}}')
        if "config" in data:
            await service.in_thread(session.configure, as_object(data["config"], "config"))
        if data.get("reset") or data.get("eof"):
            await self._reply(await service.in_thread(session.end_turn))
        return not data.get("eof")

    async def _reply(self, results: list[TurnResult]) -> None:
        if results:
            self._partial = results[-1].transcript if results[-1].partial else ""
        reply: dict[str, Any] = {"partial": self._partial}
        if turns := [result for result in results if not result.partial]:
            self._service.record(turns)
            reply = final_reply(turns, self._session, self._service.text)
        if self._session.is_stale:
            reply["warning"] = _STALE
        await self._service.send(self._connection.send(json.dumps(reply)))
