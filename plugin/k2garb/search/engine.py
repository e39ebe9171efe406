"""What every engine offers, and what they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from k2garb.arrays import Array
from k2garb.fsa.fsa import Fsa
from k2garb.search.frames import Frames
from k2garb.settings import SearchSettings

_WIDER = (2.0, 4.0, 16.0)
NO_BEAM = 1e9
_LARGE_GRAPH = 500_000  # Arcs.
_NARROW = 18.0, 100  # The beam and the active states that a large graph's search starts with.


@dataclass(frozen=True, eq=False)
class Paths:
    """The best paths of a batch, each with a different word sequence.

    :param arcs: int32 ``(nbest, frames)``: the arc that reads each row of the batch; -1 for a skipped blank.
    :param costs: ``(utterances, nbest)``, best first; infinite where there is no such path.
    """

    arcs: Array
    costs: Array


@dataclass(frozen=True, eq=False)
class Pass:
    """One attempt at some of a batch. Its ``i``-th utterance is ``rows[bounds[i]:bounds[i + 1]]``."""

    utterances: Array
    rows: Array
    bounds: Array
    beam: float
    max_active: int


class Engine(ABC):
    """A pruned Viterbi search of one frame automaton. It may be used from several threads.

    :param ignored_word: paths that differ only in this output count as one in n-best lists.
    :param threads: how many utterances to search at once, where the engine leaves that to the caller.
    """

    def __init__(self, fsa: Fsa, blank: int, ignored_word: int = 0, threads: int = 1) -> None:
        self.fsa = fsa
        self.blank = blank
        self.threads = threads
        words = fsa.label if fsa.aux is None else fsa.aux
        self.words = np.where(words == ignored_word, 0, words)

    def search(self, frames: Frames, settings: SearchSettings) -> Paths:
        """Return each utterance's best paths. Where the beam loses them all, search again, wider."""
        paths = Paths(
            np.full((settings.nbest, frames.offsets[-1]), -1, np.int32),
            np.full((len(frames), settings.nbest), np.inf),
        )
        empty = frames.offsets[1:] == frames.offsets[:-1]
        paths.costs[empty, 0] = self.fsa.final[0]
        todo = np.flatnonzero(~empty)
        for beam, max_active in self._widths(settings):
            if not len(todo):
                break
            # The last attempt skips nothing: a long sentence may need more frames than merging leaves.
            rows, bounds = frames.rows(todo, self.blank, settings.blank_skip if beam < NO_BEAM else 0)
            self.run(frames, Pass(todo, rows, bounds, beam, max_active), paths)
            todo = todo[np.isinf(paths.costs[todo, 0])]
        return paths

    def _widths(self, settings: SearchSettings) -> Iterator[tuple[float, int]]:
        """Yield the beam and the most active states of each attempt.

        In a large graph the states within a beam grow steeply with it, and few of the far ones ever win. So unless the
        user has chosen other limits, the search starts with a narrow beam that tightens further in crowded frames.
        """
        beam, max_active = settings.search_beam, settings.max_active_states
        is_default = (beam, max_active) == (SearchSettings.search_beam, SearchSettings.max_active_states)
        if is_default and self.fsa.num_arcs >= _LARGE_GRAPH:
            yield _NARROW
        for factor in (1.0, *_WIDER):
            yield beam * factor, int(max_active * factor)
        yield NO_BEAM, int(max_active * _WIDER[-1])

    @abstractmethod
    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        """Write into ``paths`` those that end in a final state, for the utterances of ``attempt``."""
