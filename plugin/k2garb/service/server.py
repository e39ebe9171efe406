"""Running the service until it is told to stop."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.server import Server

from k2garb.errors import K2garbError
from k2garb.result import Seconds
from k2garb.service import websocket_server, wyoming_server
from k2garb.service.access import Address
from k2garb.service.service import Service

_log = logging.getLogger("k2garb.service")

_POLL: Seconds = 1.0


async def serve(service: Service, addresses: Mapping[str, Address]) -> None:
    """Serve until SIGTERM or SIGINT, and reload at SIGHUP. It takes these signals, so it is for a program's main."""
    loop, stop, reload = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()
    with suppress(NotImplementedError):  # On Windows, Ctrl-C cancels this task.
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        loop.add_signal_handler(signal.SIGINT, stop.set)
        loop.add_signal_handler(signal.SIGHUP, reload.set)
    async with listening(service, addresses, reload):
        await stop.wait()
        _log.info("Stopping, once the open turns have ended.")


@asynccontextmanager
async def listening(
    service: Service, addresses: Mapping[str, Address], reload: asyncio.Event | None = None, poll: Seconds = _POLL
) -> AsyncIterator[dict[str, Address]]:
    """Serve during the block, and then finish the open turns. Yield the addresses, with the ports that were taken.

    :param addresses: for the scheme ``tcp``, which is Wyoming, and for ``ws``.
    :param reload: set it to load the language again, though its files have not changed.
    :param poll: the time between looks at those files.
    """
    servers: dict[str, asyncio.Server | Server] = {}
    watcher = asyncio.create_task(_watch(service, reload or asyncio.Event(), poll))
    try:
        for scheme, address in addresses.items():
            servers[scheme] = await _listen(service, scheme, address)
        taken = {scheme: Address(*next(iter(each.sockets)).getsockname()[:2]) for scheme, each in servers.items()}
        for scheme, address in taken.items():
            _log.info("Listening on %s://%s", scheme, address)
        yield taken
    finally:
        watcher.cancel()
        service.stop()
        for server in servers.values():
            if isinstance(server, Server):
                server.close(close_connections=False)
            else:
                server.close()
        for server in servers.values():
            await server.wait_closed()
        service.close()


async def _listen(service: Service, scheme: str, address: Address) -> asyncio.Server | Server:
    if not address.is_loopback and service.access.token is None:
        _log.warning("Anyone who can reach %s can use the service. See --token-file.", address)
    try:
        return await (wyoming_server if scheme == "tcp" else websocket_server).listen(service, address)
    except OSError as error:
        raise K2garbError(f"Cannot listen on {address}: {error.strerror}", remedy="Give another address") from error


async def _watch(service: Service, reload: asyncio.Event, poll: Seconds) -> None:
    while True:
        try:
            await asyncio.wait_for(reload.wait(), poll)
        except TimeoutError:
            await service.in_thread(service.languages.poll)
        else:
            reload.clear()
            await service.in_thread(service.languages.reload)
