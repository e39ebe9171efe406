"""A service on free ports of the loopback address, with the model of tones, and its clients."""

import asyncio
import json
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from websockets import ConnectionClosed
from websockets.sync.client import connect
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient

from k2garb import Recognizer
from k2garb.service.access import LOOPBACK, Address
from k2garb.service.config import StreamOptions
from k2garb.service.queued_model import shared_by_streams
from k2garb.service.reloading import Reloader
from k2garb.service.server import listening
from k2garb.service.service import Service
from tests.live.tones import RATE, ToneModel, chunks, say

ROOT = Path(__file__).parents[2]
CAFE = ROOT / "egs/demo/cafe.jsgf"
WAIT = 120  # Seconds. It only keeps a failed test from hanging.
MODEL = shared_by_streams(ToneModel())


def pcm(*parts, rate=RATE):
    return (say(*parts, rate=rate) * 32767).astype("<i2").tobytes()


def offline(recognizer, data, **options):
    return recognizer.recognize(np.frombuffer(data, "<i2"), **options)


def meanings(*results):
    """Return the commands of results, or of their JSON."""
    commands = [c for r in results for c in (r if isinstance(r, dict) else r.to_dict())["commands"]]
    return [(command["intent"], command["slots"]) for command in commands]


class Vosk:
    """Talks as vosk-server's example clients do: it reads one reply after each chunk."""

    def __init__(self, socket):
        self.socket = socket

    def configure(self, **config):
        with suppress(ConnectionClosed):
            self.socket.send(json.dumps({"config": config}))

    def read(self):
        return json.loads(self.socket.recv(WAIT))

    def exchange(self, message):
        with suppress(ConnectionClosed):
            self.socket.send(message)
        return self.read()

    def play(self, data, size=6400):
        """Return the final replies."""
        return [reply for reply in map(self.exchange, chunks(data, size)) if "partial" not in reply]

    def turn(self, text):
        (reply,) = self.play(pcm(0.4, text, 1.4))
        return reply

    def close_code(self):
        with suppress(ConnectionClosed):
            raise AssertionError(f"It is still open: {self.socket.recv(WAIT)}")
        return self.socket.close_code


class Clients:
    def __init__(self, addresses):
        self.addresses = addresses

    @contextmanager
    def vosk(self, path="", **options):
        with connect(f"ws://{self.addresses['ws']}/{path}", proxy=None, open_timeout=WAIT, **options) as socket:
            yield Vosk(socket)

    def health(self):
        connection = HTTPConnection(*self.addresses["ws"], timeout=WAIT)
        try:
            connection.request("GET", "/health")
            return json.load(connection.getresponse())
        finally:
            connection.close()

    def wyoming(self, *events, replies=1):
        """Send events, or raw bytes, and return so many replies."""

        async def talk():
            async with asyncio.timeout(WAIT), AsyncTcpClient(*self.addresses["tcp"]) as client:
                for event in events:
                    if isinstance(event, bytes):
                        client._writer.write(event)
                    else:
                        await client.write_event(event.event() if hasattr(event, "event") else event)
                return [await client.read_event() for _ in range(replies)]

        return asyncio.run(talk())

    def transcribe(self, data, **context):
        return self.wyoming(*request(data, **context))[0].data


def request(data, rate=RATE, width=2, channels=1, **context):
    """Return the events that Home Assistant sends."""
    audio = [AudioChunk(rate, width, channels, chunk) for chunk in chunks(data, 2048)]
    return [
        Transcribe(language="en-US", context=context or None),
        AudioStart(rate, width, channels),
        *audio,
        AudioStop(),
    ]


@contextmanager
def running(load=lambda: Recognizer.from_grammar(CAFE, MODEL), folders=(), **options):
    """Yield the clients of a new service. They have its ``service``, and ``stop``."""
    service = Service(Reloader(load, folders), **{"options": StreamOptions(sample_rate=RATE)} | options)
    started = Future()

    async def serve():
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        async with listening(service, dict.fromkeys(("tcp", "ws"), Address(LOOPBACK, 0)), poll=0.05) as addresses:
            started.set_result((addresses, lambda: loop.call_soon_threadsafe(stop.set)))
            await stop.wait()

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    addresses, stop = started.result(WAIT)
    clients = Clients(addresses)
    clients.service, clients.stop = service, stop
    try:
        yield clients
    finally:
        with suppress(RuntimeError):  # The test has stopped it.
            stop()
        thread.join(WAIT)
    assert not thread.is_alive()


def until(condition):
    for _ in range(WAIT * 50):
        if condition():
            return
        threading.Event().wait(0.02)
    raise AssertionError("The condition never held")
