"""What the two protocols share: the language, the places for streams, the threads, and stopping."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from k2garb.errors import K2garbError
from k2garb.live import TurnResult
from k2garb.result import Result
from k2garb.service.access import Access
from k2garb.service.config import StreamOptions
from k2garb.service.limits import Limits, Refusal
from k2garb.service.reloading import Reloader
from k2garb.service.session import Session

_log = logging.getLogger("k2garb.service")

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


class Stopping(Refusal):
    """The service waits no longer for this client."""

    def __init__(self) -> None:
        super().__init__("stopping", "The service is stopping", "Connect again later")


class Service:
    """Use it from one event loop. Recognition runs in a thread for each stream, so the loop never waits for it.

    :param options: those of a client that sets none.
    :param fallback: whether a turn with no accepted command gives the model's own transcript, or empty text.
    :param log_results: whether to log each turn's result, with all that was said.
    """

    def __init__(
        self,
        languages: Reloader,
        *,
        options: StreamOptions | None = None,
        access: Access | None = None,
        limits: Limits | None = None,
        fallback: bool = False,
        log_results: bool = False,
    ) -> None:
        self.languages, self.options = languages, options or StreamOptions()
        self.access, self.limits = access or Access(), limits or Limits()
        self._fallback, self._log_results = fallback, log_results
        self._threads = ThreadPoolExecutor(self.limits.streams + 1, "k2garb-stream")  # One more reloads.
        self._streams = self._turns = 0
        self._waits: dict[asyncio.Timeout, bool] = {}
        self._end_of_grace: float | None = None

    def health(self) -> dict[str, object]:
        """Return what anyone may know of the service."""
        return {
            "status": "ok",
            "streams": self._streams,
            "max_streams": self.limits.streams,
            "turns": self._turns,
            "language_version": self.languages.version,
            "reload_failed": self.languages.failed,
        }

    @contextmanager
    def session(self, options: StreamOptions) -> Iterator[Session]:
        """Hold one of the places for streams."""
        if self._streams >= self.limits.streams:
            raise Refusal("busy", f"The service already has its {self.limits.streams} streams", "Connect again later")
        self._streams += 1
        try:
            yield Session(self.languages, options, self.limits)
        finally:
            self._streams -= 1

    async def in_thread(self, function: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    async def receive(self, read: Callable[[], Awaitable[_T]], in_turn: bool) -> _T:
        """Wait for a client's next message. Once the service is stopping, only an open turn is waited for."""
        now = asyncio.get_running_loop().time()
        if self._end_of_grace is not None and not (in_turn and now < self._end_of_grace):
            raise Stopping
        try:
            async with asyncio.timeout_at(self._end_of_grace or now + self.limits.idle) as wait:
                self._waits[wait] = in_turn
                try:
                    return await read()
                finally:
                    del self._waits[wait]
        except TimeoutError:
            if self._end_of_grace is not None:
                raise Stopping from None
            raise Refusal("timeout", f"No message came for {self.limits.idle:g} s", "Connect again") from None

    async def send(self, write: Awaitable[None]) -> None:
        """Wait for a client to take a reply."""
        try:
            await asyncio.wait_for(write, self.limits.write)
        except TimeoutError:
            raise Refusal("timeout", f"No reply was read for {self.limits.write:g} s", "Read each one") from None

    def stop(self) -> None:
        """End the streams that are between turns, and give the others the time of grace."""
        now = asyncio.get_running_loop().time()
        self._end_of_grace = now + self.limits.grace
        for wait, in_turn in self._waits.items():
            if not wait.expired():
                wait.reschedule(self._end_of_grace if in_turn else now)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def text(self, result: Result) -> str:
        """Return what a client that knows only text is to act on."""
        if result.status != "accepted":
            return result.greedy if self._fallback else ""
        return " ".join(command.sentence for command in result.commands) or result.transcript

    def record(self, results: Sequence[TurnResult]) -> None:
        """Count final results, and log them if that is asked for."""
        self._turns += len(results)
        for result in results if self._log_results else ():
            _log.info("%s", json.dumps(result.to_dict()))


def refusal(error: Exception, peer: str) -> Refusal:
    """Log why a connection ends, and return what its client is told.

    The client is not told the place of an error, which is a path of this machine. The log is not told the cause,
    which may quote the client's lists.
    """
    if not isinstance(error, K2garbError):
        _log.error("The stream of %s failed.", peer, exc_info=error)
        return Refusal("internal", "The service failed", "See its log")
    told = error if isinstance(error, Refusal) else Refusal("bad-request", error.cause, error.remedy)
    if not isinstance(error, Stopping):
        _log.warning("A connection from %s ends with the error %s.", peer, told.code)
    return told
