"""The ``auto`` engine, which times the ``cpu`` and ``cuda`` engines on the work at hand and uses the faster.

The two find the same paths, so the choice changes no result. Their costs depend on the graph, the posteriors, the
size of the batch, the card and what else runs on it, so they are measured as the work goes on, and not tabulated.
"""

import sys
import time
from functools import cached_property

from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa
from k2garb.result import Seconds
from k2garb.search.cpu import CpuEngine
from k2garb.search.engine import Engine, Pass, Paths
from k2garb.search.frames import Frames

_LAUNCH: Seconds = 0.002  # A pass that the CPU ends sooner could gain nothing.
_COMPILATION: Seconds = 5.0  # The kernel is compiled only once passes that might gain have taken this long.
_MEMORY = 0.7  # The weight of earlier passes in a measured cost.


class AutoEngine(Engine):
    """Tries a GPU only if this process already uses one, so that work on stored posteriors never imports torch."""

    def __init__(self, fsa: Fsa, blank: int, ignored_word: int = 0, threads: int = 1) -> None:
        super().__init__(fsa, blank, ignored_word, threads)
        self._arguments = fsa, blank, ignored_word, threads
        self._cpu = CpuEngine(*self._arguments)
        self._costs: dict[tuple[Engine, object], Seconds] = {}
        """For each engine and each kind of pass, the time of a frame."""
        self._warm: set[tuple[Engine, object]] = set()
        self._might_have_gained: Seconds = 0.0

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        if not _uses_gpu():
            self._cpu.run(frames, attempt, paths)
            return
        rows = max(len(attempt.rows), 1)
        kind = len(attempt.utterances).bit_length(), attempt.beam, paths.costs.shape[1]
        engine, start = self._choice(kind, rows), time.perf_counter()
        try:
            engine.run(frames, attempt, paths)
        except K2garbError:
            if engine is self._cpu:
                raise
            self._cuda = None  # The kernel cannot be built on this host.
            self._cpu.run(frames, attempt, paths)
            return
        self._record(engine, kind, time.perf_counter() - start, rows)

    @cached_property
    def _cuda(self) -> Engine | None:
        from k2garb.search.cuda import CudaEngine

        try:
            return CudaEngine(*self._arguments)
        except K2garbError:  # numba-cuda is optional.
            return None

    def _choice(self, kind: object, rows: int) -> Engine:
        on_cpu = self._costs.get((self._cpu, kind), 0.0)
        if on_cpu * rows < _LAUNCH or self._might_have_gained < _COMPILATION or self._cuda is None:
            return self._cpu
        return self._cuda if self._costs.get((self._cuda, kind), 0.0) < on_cpu else self._cpu

    def _record(self, engine: Engine, kind: object, elapsed: Seconds, rows: int) -> None:
        """An engine's first pass of a kind does not count, since it may compile code and allocate memory."""
        key = engine, kind
        if key in self._warm:
            self._costs[key] = _MEMORY * self._costs.get(key, elapsed / rows) + (1 - _MEMORY) * elapsed / rows
            self._might_have_gained += elapsed if elapsed >= _LAUNCH else 0
        self._warm.add(key)


def _uses_gpu() -> bool:
    cuda = sys.modules.get("torch.cuda")
    return bool(getattr(cuda, "is_initialized", bool)())
