"""The engine that follows the model: ``cuda`` for log-probs on a GPU, and ``cpu`` for the rest."""

from functools import cached_property

from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa
from k2garb.search.cpu import CpuEngine
from k2garb.search.cuda.engine import CudaEngine
from k2garb.search.engine import Engine, Pass, Paths
from k2garb.search.frames import Frames


class AutoEngine(Engine):
    """Chooses for each batch, so that work on stored arrays never imports torch."""

    def __init__(self, fsa: Fsa, blank: int, ignored_word: int = 0, threads: int = 1) -> None:
        super().__init__(fsa, blank, ignored_word, threads)
        self._arguments = fsa, blank, ignored_word, threads
        self._for_host = CpuEngine(*self._arguments)

    @cached_property
    def _for_gpu(self) -> Engine:
        try:
            return CudaEngine(*self._arguments)
        except K2garbError:  # numba-cuda is optional.
            return self._for_host

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        (self._for_gpu if frames.on_gpu else self._for_host).run(frames, attempt, paths)
