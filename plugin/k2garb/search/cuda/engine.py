"""The host's side of the ``cuda`` engine: sharing a batch out among launches, and reading their paths."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from k2garb.arrays import Array, spread, to_numpy
from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa
from k2garb.search.cpu import CpuEngine
from k2garb.search.cuda import runtime
from k2garb.search.cuda.layout import OVERFLOW, Batch, Graph, Links, Output, Tokens
from k2garb.search.cuda.workspace import Room
from k2garb.search.engine import Engine, Pass, Paths
from k2garb.search.frames import Frames
from k2garb.search.lattice import Lattice, write_nbest
from k2garb.settings import Settings

_TOKENS_A_FRAME = 64
_GROWTH = 4
_LARGE_GRAPH = 50_000
_THREADS = (64, 256)  # For small and large graphs. Up to 256, a block can never run out of registers.
_SIMULATED_THREADS = 3


class CudaEngine(Engine):
    """Searches a batch on the GPU that holds its log-probs, a block of threads for each utterance."""

    memory: int | None = None
    """The most bytes that a launch may take; by default, a quarter of the GPU's."""

    def __init__(self, fsa: Fsa, blank: int, ignored_word: int = 0, threads: int = 1) -> None:
        runtime.import_cuda()
        super().__init__(fsa, blank, ignored_word, threads)
        self._cpu = CpuEngine(fsa, blank, ignored_word)
        self._graphs: dict[Any, Graph] = {}
        self._tokens_a_frame: dict[tuple[float, int, bool], int] = {}  # What each kind of pass has needed.

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        _Job([self], np.zeros(len(attempt.utterances), int), frames, attempt, paths).run()

    def _graph(self, device: Any) -> Graph:
        import torch

        if device not in self._graphs:
            fsa, spare = self.fsa, (0, 1)  # One more arc, so that no array is empty.
            columns = (np.pad(column, spare) for column in (fsa.final, fsa.dst, fsa.label, fsa.cost))
            self._graphs[device] = Graph(*(torch.tensor(x, device=device) for x in (fsa.offsets, *columns)))
        return self._graphs[device]


def search_each(engines: Sequence[CudaEngine], frames: Frames, settings: Settings) -> Paths:
    """Search utterance ``i`` with the graph of ``engines[i]``, all at once. Its arcs are that graph's."""
    if len(engines) != len(frames) or len({engine.blank for engine in engines}) != 1:
        raise K2garbError(
            f"{len(engines)} engines cannot search {len(frames)} utterances",
            remedy="Give one for each utterance, all for the same model",
        )
    paths = _Mixture(engines).search(frames, settings)
    for utterance in np.flatnonzero(np.diff(frames.offsets) == 0).tolist():
        paths.costs[utterance, 0] = engines[utterance].fsa.final[0]
    return paths


class _Mixture(Engine):
    def __init__(self, engines: Sequence[CudaEngine]) -> None:
        self.fsa, self.blank = engines[0].fsa, engines[0].blank
        numbers = {engine: number for number, engine in enumerate(dict.fromkeys(engines))}
        self._engines, self._choice = list(numbers), np.array([numbers[engine] for engine in engines])

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        _Job(self._engines, self._choice[attempt.utterances], frames, attempt, paths).run()


class _Job:
    """One pass, whose ``i``-th utterance is searched with the graph of ``engines[choice[i]]``."""

    def __init__(
        self, engines: Sequence[CudaEngine], choice: Array, frames: Frames, attempt: Pass, paths: Paths
    ) -> None:
        self.engines, self.choice = engines, choice
        self.frames, self.attempt, self.paths = frames, attempt, paths
        self.device = runtime.device_for(frames)
        self.keep_links = paths.costs.shape[1] > 1
        self.num_states = np.array([engine.fsa.num_states for engine in engines])
        self.num_arcs = np.array([engine.fsa.num_arcs for engine in engines])

    def run(self) -> None:
        """Launch as many utterances as fit, longest first. Any that overflow go again with more room."""
        import torch

        first, attempt, lengths = self.engines[0], self.attempt, np.diff(self.attempt.bounds)
        kind = attempt.beam, attempt.max_active, self.keep_links
        tokens_a_frame = first._tokens_a_frame.get(kind, _TOKENS_A_FRAME)
        memory = first.memory or runtime.memory_budget(self.device)
        largest = int(self.num_states.max()), int(self.num_arcs.max())
        todo, again = np.argsort(-lengths, kind="stable"), []
        while len(todo):
            room = Room.of(*largest, int(lengths[todo[0]]), tokens_a_frame, self.keep_links)
            share = todo[: room.blocks_in(memory)]
            if len(share):
                try:
                    again += self._launch(share, room).tolist()
                except torch.cuda.OutOfMemoryError:
                    memory = len(share) * room.size // 2
                    continue
                first._tokens_a_frame[kind] = tokens_a_frame
            else:
                self._on_cpu(todo[0])
            todo = todo[max(len(share), 1) :]
            if not len(todo):
                todo, again, tokens_a_frame = np.array(again, int), [], tokens_a_frame * _GROWTH

    @cached_property
    def _inputs(self) -> tuple[Graph, Any, Any]:
        """The graphs, the scores and the rows, on the device."""
        import torch

        graphs = [engine._graph(self.device) for engine in self.engines]
        return (
            graphs[0] if len(graphs) == 1 else Graph(*map(torch.cat, zip(*graphs, strict=True))),
            torch.as_tensor(self.frames.scores, device=self.device).detach().contiguous(),
            torch.as_tensor(self.attempt.rows, device=self.device),
        )

    def _launch(self, share: Array, room: Room) -> Array:
        """Search some of the pass's utterances, and return those that need more room."""
        import torch

        attempt, device, blocks = self.attempt, self.device, len(share)
        graph, scores, rows = self._inputs
        begin, end = attempt.bounds[share], attempt.bounds[share + 1]
        starts = (np.cumsum([0, *(sizes + 1)])[self.choice[share]] for sizes in (self.num_states, self.num_arcs))
        batch = Batch(scores, rows, *torch.as_tensor(np.stack([begin, end, *starts]), device=device))
        states, tokens, links = room.allocate(blocks, device)
        output = Output(
            torch.empty(len(rows), dtype=torch.int32, device=device),
            torch.full((blocks,), torch.inf, dtype=torch.float64, device=device),
            torch.full((blocks, 3), OVERFLOW, dtype=torch.int32, device=device),
        )
        threads = _SIMULATED_THREADS if runtime.simulated() else _THREADS[self.num_arcs.max().item() > _LARGE_GRAPH]
        scalars = float(attempt.beam), int(attempt.max_active), self.keep_links
        runtime.launch(device, blocks, threads, (graph, batch, states, tokens, links, output), *scalars)

        costs, sizes = to_numpy(output.cost), to_numpy(output.sizes)
        found = np.flatnonzero(np.isfinite(costs))
        if self.keep_links:
            with ThreadPoolExecutor(self.engines[0].threads) as pool:
                list(pool.map(lambda i: self._write_nbest(int(share[i]), tokens, links, i, sizes[i]), found))
        else:
            steps = spread(begin[found], end[found])[1]
            self.paths.arcs[0, attempt.rows[steps]] = to_numpy(output.path)[steps]
            self.paths.costs[attempt.utterances[share], 0] = costs
        overflowed: Array = share[sizes[:, 0] == OVERFLOW]
        return overflowed

    def _write_nbest(self, index: int, tokens: Tokens, links: Links, block: int, sizes: Array) -> None:
        engine, (last, num_tokens, num_links) = self.engines[self.choice[index]], sizes.tolist()
        cost, src, dst, arc = (to_numpy(column[block, :num_links]) for column in links)
        final = np.full(num_tokens, np.inf)
        final[last:] = engine.fsa.final[to_numpy(tokens.state[block, last:num_tokens])]
        cost = cost - to_numpy(tokens.cost[block, :num_tokens])[src]
        order = np.argsort(src)
        lattice = Lattice(src[order], dst[order], arc[order], cost[order], final)
        costs = self.paths.costs[self.attempt.utterances[index]]
        write_nbest(lattice, engine.words, self._rows(index), self.paths.arcs, costs)

    def _on_cpu(self, index: int) -> None:
        """Search an utterance that the GPU has no room for. The paths are the same."""
        attempt, rows = self.attempt, self._rows(index)
        alone = Pass(attempt.utterances[[index]], rows, np.array([0, len(rows)]), attempt.beam, attempt.max_active)
        self.engines[self.choice[index]]._cpu.run(self.frames, alone, self.paths)

    def _rows(self, index: int) -> Array:
        return self.attempt.rows[self.attempt.bounds[index] : self.attempt.bounds[index + 1]]
