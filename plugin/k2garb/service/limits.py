"""What one client may take of the service, and the error that it gets beyond that."""

from dataclasses import dataclass
from typing import Literal

from k2garb.errors import K2garbError
from k2garb.live.defaults import LONGEST
from k2garb.result import Seconds

Code = Literal["bad-request", "unauthorized", "too-large", "too-long", "busy", "timeout", "stopping", "internal"]


@dataclass(frozen=True)
class Limits:
    """Each is for one client, apart from the first two.

    :param connections: over Wyoming, where only a request takes a stream.
    :param message: in bytes. Gestures that wait for their turn may take as much together.
    :param nesting: of a message's JSON.
    :param lists: with the keys of the context.
    :param names: in all of a stream's lists, with their aliases; or phrases in its phrase list.
    :param name: the characters of one of those...
    :param characters: ...and of all of them.
    :param gestures: that wait for their turn.
    :param request: the audio of one Wyoming request.
    :param talk: with no pause, on a WebSocket.
    :param idle: the wait for a client's next message.
    :param write: the wait for a client to take a reply.
    :param grace: the wait for open turns when the service stops. Docker kills a container after 10 s.
    """

    streams: int = 32
    connections: int = 256
    message: int = 1 << 20
    nesting: int = 20
    lists: int = 100
    names: int = 10_000
    name: int = 200
    characters: int = 200_000
    gestures: int = 1000
    request: Seconds = LONGEST
    talk: Seconds = 300.0
    idle: Seconds = 300.0
    write: Seconds = 10.0
    grace: Seconds = 7.0


class Refusal(K2garbError):
    """An error that ends one client's connection, with a code for its program. Any other is a ``bad-request``."""

    def __init__(self, code: Code, cause: str, remedy: str | None = None) -> None:
        super().__init__(cause, remedy=remedy)
        self.code = code
