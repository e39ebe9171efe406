"""Messages between a process and a worker that it has started. Arrays travel without being copied into a pickle."""

import io
import pickle
import socket
from itertools import accumulate
from typing import Any

import numpy as np

_ALIGNMENT = 16
_BUFFERS_A_CALL = 512  # The system takes no more than 1,024.


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if getattr(value, "is_cuda", None) is True:
            raise pickle.PicklingError("A tensor on a GPU stays in its own process")
        return NotImplemented


class Message:
    """A pickled value. Making it fails if the value cannot be pickled, before anything is sent."""

    def __init__(self, value: object) -> None:
        arrays: list[pickle.PickleBuffer] = []
        stream = io.BytesIO()
        _Pickler(stream, 5, buffer_callback=arrays.append).dump(value)
        self.parts = [memoryview(stream.getvalue()), *(array.raw() for array in arrays)]


class Channel:
    """One end of a private pair of sockets, for one thread. It raises ``EOFError`` once the other end has gone."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        end.setblocking(True)

    def send(self, message: Message) -> None:
        sizes = [len(part) for part in message.parts]
        buffers = [memoryview(np.array([len(sizes), *sizes], np.int64).tobytes())]
        for part in message.parts:
            buffers += [part, memoryview(bytes(-len(part) % _ALIGNMENT))]
        first = 0
        try:
            while first < len(buffers):
                sent = self._socket.sendmsg(buffers[first : first + _BUFFERS_A_CALL])
                while first < len(buffers) and sent >= len(buffers[first]):
                    sent, first = sent - len(buffers[first]), first + 1
                if sent:
                    buffers[first] = buffers[first][sent:]
        except OSError as error:
            raise EOFError from error

    def receive(self) -> Any:
        (count,) = self._read(8).cast("q")
        sizes = self._read(8 * count).cast("q").tolist()
        *starts, total = accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0)
        data = self._read(total)
        pickled, *arrays = (data[start : start + size] for start, size in zip(starts, sizes, strict=True))
        return pickle.loads(pickled, buffers=arrays)

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> memoryview:
        """Read in one call if the system allows, since each call must win the interpreter's lock back."""
        data, done = np.empty(size, np.uint8).data, 0
        while done < size:
            try:
                count = self._socket.recv_into(data[done:], size - done, socket.MSG_WAITALL)
            except OSError as error:
                raise EOFError from error
            if not count:
                raise EOFError
            done += count
        return data
