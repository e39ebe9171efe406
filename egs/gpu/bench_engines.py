"""The cuda engine beside its peers. It fails if a path differs from the cpu engine's."""

import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice, pairwise

import lm_tasks
import numpy as np
import torch
from timing import best_times, print_section
from torch_viterbi import TorchViterbi
from workload import DATA, DEVICE, REHEARSAL, posteriors

from k2garb import Recognizer, Settings
from k2garb.graph.compile import Graph
from k2garb.jit import available_cores
from k2garb.search import Engine, Frames, Paths, engine_class

UTTERANCES, REPEATS, BATCHES = (2, 1, (1,)) if REHEARSAL else (2000, 3, (1, 16, 128, 1024))
FRAMES = 6 if REHEARSAL else None
BIGRAM = {"vocabulary": 30, "text": 3000} if REHEARSAL else {}
BIGRAM_FRAME_SHIFT = 0.02


@dataclass
class Task:
    """A graph, and log-probs in host memory."""

    name: str
    graph: Graph
    settings: Settings
    log_probs: Sequence[np.ndarray]
    frame_shift: float

    def engine(self, name: str, threads: int = available_cores()) -> Engine:
        return engine_class(name)(self.graph.fsa, self.graph.tokens.blank, threads=threads)

    def frames(self, log_probs: Sequence[np.ndarray | torch.Tensor]) -> Frames:
        return Frames.of(log_probs, self.graph.tokens.blank, self.graph.garbage)

    def search(self, engine: Engine, log_probs: Sequence[np.ndarray | torch.Tensor]) -> Paths:
        return engine.search(self.frames(log_probs), self.settings)


def coffee() -> Task:
    recognizer = Recognizer.load(DATA / "lang", DATA / "model")
    log_probs = [matrix[:FRAMES] for matrix in islice(cycle(posteriors("clean").values()), UTTERANCES)]
    return Task("coffee", recognizer.graph, recognizer.settings, log_probs, recognizer.model.frame_shift)


def bigram() -> Task:
    rng = np.random.default_rng(0)
    task = lm_tasks.dictation(rng, **BIGRAM)
    sentences = sorted(task.sentences, key=len) if REHEARSAL else task.sentences
    log_probs = [lm_tasks.spoken(sentence, rng) for sentence in islice(cycle(sentences), UTTERANCES)]
    return Task("20,000-word bigram", task.compile(), lm_tasks.SETTINGS, log_probs, BIGRAM_FRAME_SHIFT)


def search_rows(task: Task, with_peer: bool) -> list[list[object]]:
    tensors = [torch.tensor(matrix, device=DEVICE) for matrix in task.log_probs]
    engines = {name: task.engine(name) for name in ("cuda", "cpu")}
    if with_peer:
        engines["plain PyTorch"] = TorchViterbi(task.graph.fsa, task.graph.tokens.blank, DEVICE)
    frames = task.frames(tensors)
    paths = {name: engine.search(frames, task.settings) for name, engine in engines.items()}
    own, expected = paths["cuda"].arcs[0], paths["cpu"].arcs[0]
    same = sum(np.array_equal(own[begin:end], expected[begin:end]) for begin, end in pairwise(frames.offsets))
    if same < len(frames):
        sys.exit(f"{task.name}: only {same} of {len(frames)} paths from cuda are those of cpu.")
    times = best_times({name: partial(task.search, engine, tensors) for name, engine in engines.items()}, REPEATS)
    return [
        [
            task.name,
            f"{task.graph.fsa.num_arcs:,}",
            name,
            f"{np.isclose(paths[name].costs, paths['cpu'].costs, rtol=0, atol=0.01).sum():,}",
            f"{1000 * times[name]:,.1f}",
            f"{frames.offsets[-1] * task.frame_shift / times[name]:,.0f}",
        ]
        for name in engines
    ]


def batch_rows(task: Task) -> list[list[object]]:
    engines = [task.engine("cpu", 1), task.engine("cpu"), task.engine("cuda"), task.engine("auto")]
    rows = []
    for size in BATCHES:
        starts = range(0, min(5 * size, UTTERANCES - size + 1), size)
        batches = [task.frames(task.log_probs[start : start + size]) for start in starts]
        times = [
            statistics.median(
                best_times({"": partial(engine.search, frames, task.settings)}, REPEATS)[""] for frames in batches
            )
            for engine in engines
        ]
        rows.append([task.name, f"{size:,}", *(f"{1000 * time:,.2f}" for time in times)])
    return rows


def main() -> None:
    orders, dictation = coffee(), bigram()
    print_section(
        "The search alone",
        f"{UTTERANCES:,} utterances at the default beam, from tensors on the GPU to paths on the host, garbage column "
        f"included; best of {REPEATS}. The coffee orders are the default model's real posteriors, repeated. The "
        "bigram's text and posteriors are synthetic, at 50 frames a second. Every cuda path is cpu's, arc for arc. "
        "cpu uses all cores. The PyTorch search skips the same blank frames, and prunes nothing.",
        ["graph", "arcs", "search", "costs within 0.01 of cpu's", "ms", "times real time"],
        search_rows(orders, with_peer=True) + search_rows(dictation, with_peer=False),
    )
    print_section(
        "The choice of engine",
        f"Milliseconds to search one batch of those utterances from host memory: the median of up to 5 batches, each "
        f"the best of {REPEATS}.",
        ["graph", "utterances", "cpu, one thread", "cpu", "cuda", "auto"],
        batch_rows(orders) + batch_rows(dictation),
    )


if __name__ == "__main__":
    main()
