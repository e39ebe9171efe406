"""Worker processes, which do all of a job but run the network, and ask the process that started them for that.

A worker is a new interpreter that imports only k2garb, so the user's script needs no ``__main__`` guard. It has a
thread for each of its channels: while one waits for the GPU, another reads audio or builds results.
"""

import os
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from k2garb.acoustic import AcousticModel
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.arrays import Array
from k2garb.batching.channel import Channel, Message
from k2garb.batching.stages import InContext, Network, loaded_batches
from k2garb.errors import K2garbError
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded

CHANNELS = 2
AVAILABLE = os.name == "posix" and bool(sys.executable) and not getattr(sys, "frozen", False)

_PROGRAM = "import sys; from k2garb.batching.workers import serve; serve(map(int, sys.argv[1:]))"
_ONE_THREAD = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


class Declined(Exception):
    """A worker cannot take this work, and has done none of it."""


class _Forward(NamedTuple):
    pieces: Sequence[Array]


class Worker:
    """A worker process, as its parent sees it. It ends when its channels are closed, as they are if the parent dies."""

    def __init__(self) -> None:
        pairs = [socket.socketpair() for _ in range(CHANNELS)]
        numbers = [far.fileno() for _, far in pairs]
        settings = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "CUDA_VISIBLE_DEVICES": ""}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *map(str, numbers)],
            stdin=subprocess.DEVNULL,
            pass_fds=numbers,
            env=os.environ | settings | dict.fromkeys(_ONE_THREAD, "1"),
            start_new_session=True,  # Ctrl-C is for the parent.
        )
        for _, far in pairs:
            far.close()
        self.channels = [Channel(near) for near, _ in pairs]

    def set_up(self, work_and_model: Message) -> None:
        """Wait until the worker is ready, or raise :class:`Declined`."""
        try:
            self.channels[0].send(work_and_model)
            reply = self.channels[0].receive()
        except EOFError as error:
            raise Declined("it ended as it started") from error
        if reply is not None:
            raise reply

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def run_remotely(channel: Channel, chunk: Sequence[Input | InContext], network: Network) -> Iterator[list[Any]]:
    """Yield what a worker makes of each batch of the chunk, and run the network for it meanwhile."""
    try:
        message = Message(chunk)
    except Exception as error:  # Each class fails to be pickled in its own way.
        raise Declined(repr(error)) from error
    try:
        channel.send(message)
        while (reply := channel.receive()) is not None:
            if isinstance(reply, BaseException):
                raise reply
            if isinstance(reply, _Forward):
                channel.send(Message(_outputs_or_error(network, reply.pieces)))
            else:
                yield reply
    except EOFError as error:
        raise K2garbError("A worker process died", remedy="It may have lacked memory: give fewer --threads") from error


def _outputs_or_error(network: Network, pieces: Sequence[Array]) -> Sequence[Matrix] | K2garbError:
    try:
        return network.forward_batch(pieces)
    except K2garbError as error:
        return error


class _RemoteNetwork:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def prepare(self) -> bool:
        return True

    def forward_batch(self, pieces: Sequence[Array]) -> Sequence[Array]:
        self._channel.send(Message(_Forward(pieces)))
        reply: Sequence[Array] | K2garbError = self._channel.receive()
        if isinstance(reply, K2garbError):
            raise reply
        return reply


def serve(descriptors: Iterator[int]) -> None:
    """Be a worker."""
    first, *others = (Channel(socket.socket(fileno=number)) for number in descriptors)
    with suppress(EOFError):
        try:
            work, model = first.receive()
            work([])  # Compiles the graph before any input depends on this worker.
        except Exception as error:
            first.send(Message(Declined(repr(error))))
            return
        first.send(Message(None))
        for channel in others:
            threading.Thread(target=_serve_channel, args=(channel, work, model), daemon=True).start()
        _serve_channel(first, work, model)


def _serve_channel(channel: Channel, work: Callable[[list[Loaded]], list[Any]], model: AcousticModel) -> None:
    try:
        while True:
            channel.send(Message(_serve_chunk(channel, work, model)))
    except EOFError:
        pass
    finally:
        os._exit(0)  # The other channels' threads may be in the middle of a long input.


def _serve_chunk(channel: Channel, work: Callable[[list[Loaded]], list[Any]], model: AcousticModel) -> Exception | None:
    """Send what ``work`` makes of each batch of the next chunk. Return what went wrong, if anything did."""
    try:
        chunk = channel.receive()
    except (ImportError, AttributeError) as error:  # An input is of a class that the user's script defines.
        return Declined(repr(error))
    try:
        for batch in loaded_batches(chunk, model, _RemoteNetwork(channel)):
            channel.send(Message(work(batch)))
    except (K2garbError, OSError) as error:
        return error
    except Exception:
        return RuntimeError(f"In a worker process:\n{traceback.format_exc()}")
    return None
