"""The ``k2`` engine: ``k2.intersect_dense_pruned``, on whichever device the log-probs are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from k2garb.arrays import Scores, to_numpy
from k2garb.fsa.fsa import Fsa
from k2garb.fsa.k2 import import_k2, to_k2
from k2garb.garbage.columns import garbage_columns
from k2garb.graph.graphs import Graph
from k2garb.search.engine import Engine, Pass, Paths
from k2garb.search.frames import Frames
from k2garb.search.lattice import Lattice, write_nbest
from k2garb.settings import SearchSettings

if TYPE_CHECKING:
    import k2
    import torch

_ONE_BEST_BEAM = 1.0
_WIDEST = 1e5  # k2 prunes in float32, where a wider beam would swamp the scores.
_LOG_ZERO = -1e9
_RETRIES = (1, 4, 1000)  # Times the beam.


class K2Engine(Engine):
    """Searches with k2, and reads the paths off its lattices."""

    def __init__(self, fsa: Fsa, blank: int, ignored_word: int = 0, threads: int = 1) -> None:
        super().__init__(fsa, blank, ignored_word, threads)
        self._k2 = import_k2()
        self._graphs: dict[tuple[torch.device, Graph | None], k2.Fsa] = {}

    def lattices(
        self, log_probs: Sequence[Scores], graph: Graph, settings: SearchSettings, output_beam: float
    ) -> "k2.Fsa":
        """Return a ``k2.Fsa`` vector with a lattice over all the frames of each matrix.

        Its scores keep the gradients of the log-probs, and it has the attributes of ``graph.to_k2()``. A lattice is
        empty only if no path fits its utterance. One with no frames is given a frame of blank.

        :param graph: the one whose ``fsa`` this engine searches.
        """
        import torch

        frames = _differentiable_frames(log_probs, graph)
        parts: list[k2.Fsa] = []
        todo, place = np.arange(len(frames)), np.zeros(len(frames), np.int32)
        for factor in _RETRIES:
            beam, max_active = settings.search_beam * factor, settings.max_active_states * min(factor, 16)
            attempt = Pass(todo, *frames.rows(todo, self.blank, 0), beam, max_active)
            place[todo] = sum(part.shape[0] for part in parts) + np.arange(len(todo))
            parts.append(self._intersect(frames, attempt, output_beam, graph))
            todo = todo[np.isinf(to_numpy(parts[-1].get_tot_scores(True, False)))]
            if not len(todo):
                break
        return self._k2.index_fsa(self._k2.cat(parts), torch.from_numpy(place).to(frames.scores.device))

    def _intersect(self, frames: Frames, attempt: Pass, output_beam: float, graph: Graph | None = None) -> "k2.Fsa":
        """Return the lattices, with ``aux_labels`` and ``arc_ids``, and with ``lm_scores`` if the graph is given."""
        import torch

        scores = torch.as_tensor(frames.scores)
        device = scores.device
        if (device, graph) not in self._graphs:
            fsa = graph.to_k2(device) if graph else to_k2(self.fsa, device)
            self._graphs[device, graph] = self._k2.create_fsa_vec([fsa])
        starts = attempt.bounds[:-1]
        segments = np.stack([np.zeros_like(starts), starts, np.diff(attempt.bounds)], axis=1)
        dense = self._k2.DenseFsaVec(
            scores[torch.from_numpy(attempt.rows).to(device)][None].clamp(min=_LOG_ZERO),
            torch.from_numpy(segments.astype(np.int32)),
        )
        return self._k2.intersect_dense_pruned(
            self._graphs[device, graph],
            dense,
            search_beam=min(attempt.beam, _WIDEST),
            output_beam=min(output_beam, _WIDEST),
            min_active_states=0,
            # k2 sizes a hash table by this times the batch, however small the graph is.
            max_active_states=min(attempt.max_active, self.fsa.num_states + 1),
        )

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        if not np.isfinite(self.fsa.final).any():
            return
        lattices = self._intersect(frames, attempt, attempt.beam if paths.costs.shape[1] > 1 else _ONE_BEST_BEAM)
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


def _differentiable_frames(log_probs: Sequence[Scores], graph: Graph) -> Frames:
    import torch

    tensors: list[Any] = [torch.as_tensor(matrix) for matrix in log_probs]
    longest, blank = max(tensors, key=len), graph.tokens.blank
    silence = longest.new_full((1, longest.shape[1]), _LOG_ZERO, dtype=torch.float32)
    silence[0, blank] = 0
    tensors = [one.to(silence) if len(one) else silence for one in tensors]
    if graph.garbage:
        tensors = [torch.cat([one, garbage_columns(graph.garbage, one[None], blank)[0]], 1) for one in tensors]
    return Frames(torch.cat(tensors), np.cumsum([0, *map(len, tensors)]))
