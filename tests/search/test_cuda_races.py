"""The kernel's memory accesses, watched in the simulator: a race shows whatever the threads' timing."""

import sys
import threading
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest

from k2garb.search import Frames
from k2garb.search.cuda import CudaEngine, runtime
from k2garb.search.cuda.workspace import Room
from k2garb.search.engine import Pass, Paths
from tests.engines import SIMULATED
from tests.search.cases import scores_of, tangle

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not SIMULATED, reason="watches the simulator")]


class Access(NamedTuple):
    address: int
    kind: str


class Watched:
    """An array that notes each access in its thread's list, and refuses a negative index."""

    def __init__(self, array, note):
        self.array, self.note = array, note

    def __len__(self):
        return len(self.array)

    def touch(self, index, kind):
        assert np.min(index) >= 0
        self.note(Access(self.array.ctypes.data + int(np.dot(index, self.array.strides).sum()), kind))

    def __getitem__(self, index):
        value = self.array[index]
        if isinstance(value, np.ndarray):
            return Watched(value, self.note)
        self.touch(index, "read")
        return value

    def __setitem__(self, index, value):
        self.touch(index, "write")
        self.array[index] = value


@pytest.fixture
def record(monkeypatch):
    """Return a function that searches, and gives each launch's accesses and barrier lines by thread."""
    from numba.cuda.simulator import kernel, kernelapi

    from k2garb.search.cuda.kernel import search

    launches, shared = [], {}

    def note(event):
        thread = threading.current_thread()
        launches[-1][thread.blockIdx.x, thread.threadIdx.x].append(event)

    def launch(device, blocks, threads, groups, *scalars):
        launches.append(defaultdict(list))
        arrays = (group._make(Watched(tensor.numpy(), note) for tensor in group) for group in groups)
        search[blocks, 6](*arrays, *scalars)

    def shared_array(_, shape, dtype):
        key = threading.current_thread().blockIdx.x, sys._getframe(1).f_lineno
        return shared.setdefault(key, Watched(np.empty(shape, dtype), note))

    def syncthreads(thread, wait=kernel.BlockThread.syncthreads):
        note(sys._getframe(2).f_lineno)
        wait(thread)

    def watched_atomic(operation):
        def atomic(self, watched, index, value):
            watched.touch(index, operation.__name__)
            return operation(self, watched.array, index, value)

        return atomic

    monkeypatch.setattr(runtime, "launch", launch)
    monkeypatch.setattr(kernelapi.FakeCUDAShared, "array", shared_array)
    monkeypatch.setattr(kernel.BlockThread, "syncthreads", syncthreads)
    for name in ("add", "min", "max"):
        operation = getattr(kernelapi.FakeCUDAAtomic, name)
        monkeypatch.setattr(kernelapi.FakeCUDAAtomic, name, watched_atomic(operation))

    def run(nbest):
        frames = Frames.of(scores_of(0, [6, 4], whole=True))
        paths = Paths(np.full((nbest, 10), -1, np.int32), np.full((2, nbest), np.inf))
        attempt = Pass(np.arange(2), np.arange(10), frames.offsets, beam=4.0, max_active=5)
        CudaEngine(tangle(0, 12, whole=True), 0).run(frames, attempt, paths)
        assert np.isfinite(paths.costs).all()
        return launches

    return run


def races(events, without=None):
    """Return the addresses that two threads use with no barrier between, unless both read or do one atomic.

    :param without: the line of a barrier to take as absent.
    """
    by_step, by_block = defaultdict(set), defaultdict(set)
    for (block, thread), own in events.items():
        step = 0
        for event in own:
            if isinstance(event, Access):
                by_step[event.address, block, step].add((thread, event.kind))
                by_block[event.address, None, None].add((block, event.kind))
            elif event != without:
                step += 1
    found = set()
    for (address, *_), uses in (by_step | by_block).items():
        users, kinds = map(set, zip(*uses, strict=True))
        if len(users) > 1 and (len(kinds) > 1 or "write" in kinds):
            found.add(address)
    return found


def barriers(events):
    return {key: [event for event in own if not isinstance(event, Access)] for key, own in events.items()}


@pytest.mark.parametrize("nbest", [1, 2])
@pytest.mark.parametrize("cramped", [None, "tokens", "links"])
def test_no_race_and_no_divergent_barrier(record, nbest, cramped, monkeypatch):
    def room(states, arcs, frames, tokens_a_frame, keep_links, of=Room.of):
        enough = of(states, arcs, frames, tokens_a_frame, keep_links)
        return enough._replace(**{cramped: 7}) if cramped and tokens_a_frame == 64 else enough

    monkeypatch.setattr(Room, "of", room)
    launches = record(nbest)
    assert len(launches) == (2 if cramped else 1)
    for events in launches:
        assert not races(events)
        lines = barriers(events)
        assert all(own == lines[block, 0] for (block, _), own in lines.items())


def test_losing_any_barrier_would_be_noticed(record):
    (events,) = record(1)
    lines = set(barriers(events)[0, 0])
    assert len(lines) == 10
    assert [line for line in lines if not races(events, without=line)] == []
