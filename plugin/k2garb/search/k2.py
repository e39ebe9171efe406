"""The ``k2`` engine: ``k2.intersect_dense_pruned``, on whichever device the log-probs are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from k2garb.arrays import to_numpy
from k2garb.fsa.fsa import Fsa
from k2garb.fsa.k2 import import_k2, to_k2
from k2garb.garbage import GarbageModel
from k2garb.search.engine import Engine, Pass, Paths
from k2garb.search.frames import Frames
from k2garb.search.lattice import Lattice, write_nbest
from k2garb.settings import Settings

_ONE_BEST_BEAM = 1.0
_WIDEST = 1e5  # k2 prunes in float32, where a wider beam would swamp the scores.
_LOG_ZERO = -1e9
_RETRIES = (1, 4, 1000)  # Times the beam.


class K2Engine(Engine):
    """Searches with k2, and reads the paths off its lattices."""

    def __init__(self, fsa: Fsa, blank: int, ignored_word: int = 0, threads: int = 1) -> None:
        super().__init__(fsa, blank, ignored_word, threads)
        self._k2 = import_k2()
        self._graphs: dict[Any, Any] = {}

    def intersect(self, frames: Frames, attempt: Pass, output_beam: float) -> Any:
        """Return the lattices, as a ``k2.Fsa`` vector with the graph's ``aux_labels`` and ``arc_ids``."""
        import torch

        scores = torch.as_tensor(frames.scores)
        device = scores.device
        if device not in self._graphs:
            self._graphs[device] = self._k2.create_fsa_vec([to_k2(self.fsa, device)])
        starts = attempt.bounds[:-1]
        segments = np.stack([np.zeros_like(starts), starts, np.diff(attempt.bounds)], axis=1)
        dense = self._k2.DenseFsaVec(
            scores[torch.from_numpy(attempt.rows).to(device)][None].clamp(min=_LOG_ZERO),
            torch.from_numpy(segments.astype(np.int32)),
        )
        return self._k2.intersect_dense_pruned(
            self._graphs[device],
            dense,
            search_beam=min(attempt.beam, _WIDEST),
            output_beam=min(output_beam, _WIDEST),
            min_active_states=0,
            max_active_states=attempt.max_active,
        )

    def lattices(
        self, log_probs: Sequence[Any], garbage: GarbageModel | None, settings: Settings, output_beam: float
    ) -> Any:
        """Return a ``k2.Fsa`` vector with a lattice over all the frames of each matrix.

        A lattice is empty only if no path fits its utterance. One with no frames is given a frame of blank.
        """
        import torch

        tensors = [torch.as_tensor(matrix) for matrix in log_probs]
        longest = max(tensors, key=len)
        silence = longest.new_full((1, longest.shape[1]), _LOG_ZERO, dtype=torch.float32)
        silence[0, self.blank] = 0
        frames = Frames.of([one.to(silence) if len(one) else silence for one in tensors], self.blank, garbage)
        parts: list[Any] = []
        todo, place = np.arange(len(frames)), np.zeros(len(frames), np.int32)
        for factor in _RETRIES:
            beam, max_active = settings.search_beam * factor, settings.max_active_states * min(factor, 16)
            attempt = Pass(todo, *frames.rows(todo, self.blank, 0), beam, max_active)
            place[todo] = sum(part.shape[0] for part in parts) + np.arange(len(todo))
            parts.append(self.intersect(frames, attempt, output_beam))
            todo = todo[np.isinf(to_numpy(parts[-1].get_tot_scores(True, False)))]
            if not len(todo):
                break
        return self._k2.index_fsa(self._k2.cat(parts), torch.from_numpy(place).to(silence.device))

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        if not np.isfinite(self.fsa.final).any():
            return
        lattices = self.intersect(frames, attempt, attempt.beam if paths.costs.shape[1] > 1 else _ONE_BEST_BEAM)
        links, arc, score = map(to_numpy, (lattices.arcs.values(), lattices.arc_ids, lattices.scores))
        states, arcs = (to_numpy(lattices.arcs.shape().row_splits(axis)) for axis in (1, 2))
        for index, utterance in enumerate(attempt.utterances):
            own = np.arange(arcs[states[index]], arcs[states[index + 1]])
            if not len(own):
                continue
            steps, ends = own[links[own, 2] >= 0], own[links[own, 2] < 0]
            final = np.full(states[index + 1] - states[index], np.inf)
            final[links[ends, 0]] = -score[ends]
            lattice = Lattice(links[steps, 0], links[steps, 1], arc[steps], -score[steps].astype(float), final)
            rows = attempt.rows[attempt.bounds[index] : attempt.bounds[index + 1]]
            write_nbest(lattice, self.words, rows, paths.arcs, paths.costs[utterance])
