"""The cuda engine beside its peers. It fails if a path differs from the cpu engine's. run.sh runs it."""

import os
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from unittest.mock import patch

import lm_tasks
import numpy as np
import torch
from timing import best_times, print_section
from torch_viterbi import TorchViterbi
from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

from k2garb import AcousticModel, Recognizer, Settings, Tokens
from k2garb.graph.compile import Graph
from k2garb.search import Engine, Frames, Paths, engine_class
from k2garb.search.cuda.runtime import import_cuda, simulated

FRAME_SHIFT, HOP = 0.02, 320
THREADS = os.cpu_count()
TOY = simulated()
DEVICE = "cpu" if TOY else "cuda"
UTTERANCES, REPEATS = (2, 1) if TOY else (2000, 5)
JOB_UTTERANCES, JOB_FRAMES = (2, 4) if TOY else (200, None)
BIGRAM = {"vocabulary": 30, "text": 3000} if TOY else {}
NETWORK = {"hidden_size": 48, "num_hidden_layers": 1, "conv_dim": [8] * 7} if TOY else {}


@dataclass
class Task:
    """A graph, and log-probs on the device."""

    name: str
    graph: Graph
    settings: Settings
    log_probs: Sequence[torch.Tensor]

    def engines(self) -> dict[str, Engine]:
        fsa, blank = self.graph.fsa, self.graph.tokens.blank
        return {name: engine_class(name)(fsa, blank, threads=THREADS) for name in ("cuda", "cpu")}

    def frames(self, log_probs: Sequence[torch.Tensor]) -> Frames:
        return Frames.of(log_probs, self.graph.tokens.blank, self.graph.garbage)

    def search(self, engine: Engine, log_probs: Sequence[torch.Tensor]) -> Paths:
        return engine.search(self.frames(log_probs), self.settings)


class RandomNetwork(AcousticModel):
    """wav2vec2-base with random weights. Given ``outputs``, it does its work and returns those instead."""

    def __init__(self, tokens: Tokens) -> None:
        super().__init__(tokens, FRAME_SHIFT)
        self.network = Wav2Vec2ForCTC(Wav2Vec2Config(vocab_size=len(tokens), **NETWORK)).eval().to(DEVICE)
        self.outputs = iter(())

    def forward(self, samples: np.ndarray) -> torch.Tensor:
        with torch.no_grad():
            log_probs = self.network(torch.tensor(samples, device=DEVICE)[None]).logits[0].log_softmax(-1)
        return next(self.outputs, log_probs)


def on_device(matrices: Sequence[np.ndarray]) -> list[torch.Tensor]:
    return [torch.tensor(m, dtype=torch.float32, device=DEVICE) for m in islice(cycle(matrices), UTTERANCES)]


def coffee(data: Path) -> Task:
    with np.load(data / "coffee.npz") as stored:
        tokens = Tokens(stored["symbols"].tolist(), int(stored["blank"]))
        matrices = np.split(stored["log_probs"], np.cumsum(stored["lengths"])[:-1])
    recognizer = Recognizer.load(data, AcousticModel(tokens, FRAME_SHIFT))
    return Task("coffee", recognizer.graph, recognizer.settings, on_device(matrices))


def bigram() -> Task:
    rng = np.random.default_rng(0)
    task = lm_tasks.dictation(rng, **BIGRAM)
    sentences = sorted(task.sentences, key=len) if TOY else task.sentences
    matrices = [lm_tasks.spoken(sentence, rng) for sentence in islice(cycle(sentences), UTTERANCES)]
    return Task("20,000-word bigram", task.compile(), lm_tasks.SETTINGS, on_device(matrices))


def search_rows(task: Task, with_peer: bool) -> list[list[object]]:
    engines = task.engines()
    if with_peer:
        engines["plain PyTorch"] = TorchViterbi(task.graph.fsa, task.graph.tokens.blank, DEVICE)
    frames = task.frames(task.log_probs)
    paths = {name: engine.search(frames, task.settings) for name, engine in engines.items()}
    same = {
        name: sum(np.array_equal(own.arcs[0, a:b], paths["cpu"].arcs[0, a:b]) for a, b in pairwise(frames.offsets))
        for name, own in paths.items()
    }
    if same["cuda"] < len(frames):
        sys.exit(f"{task.name}: only {same['cuda']} of {len(frames)} paths from cuda are those of cpu.")
    jobs = {name: partial(task.search, engine, task.log_probs) for name, engine in engines.items()}
    times, seconds = best_times(jobs, REPEATS), frames.offsets[-1] * FRAME_SHIFT
    return [
        [
            task.name,
            f"{task.graph.fsa.num_arcs:,}",
            name,
            np.isclose(paths[name].costs, paths["cpu"].costs, rtol=0, atol=0.01).sum(),
            f"{1000 * times[name]:,.1f}",
            f"{seconds / times[name]:,.0f}",
            f"{times[name] / times['cuda']:.1f}",
        ]
        for name in engines
    ]


def latency_rows(task: Task) -> list[list[object]]:
    rows = []
    for name, engine in task.engines().items():
        jobs = {i: partial(task.search, engine, [m]) for i, m in enumerate(task.log_probs[:JOB_UTTERANCES])}
        times = list(best_times(jobs, min(REPEATS, 2)).values())
        rows.append([task.name, name, f"{1000 * statistics.median(times):.2f}", f"{1000 * max(times):.2f}"])
    return rows


def job_row(data: Path, model: RandomNetwork, task: Task, engine: str, real: bool) -> list[object]:
    rng = np.random.default_rng(0)
    log_probs = [matrix[:JOB_FRAMES] for matrix in task.log_probs[:JOB_UTTERANCES]]
    audio = [rng.normal(0, 0.1, (len(matrix) + 1) * HOP).astype(np.float32) for matrix in log_probs]
    recognizer, searches = Recognizer.load(data, model, engine=engine), []

    def timed(*arguments: object, search=Engine.search) -> Paths:
        start, paths = time.perf_counter(), search(*arguments)
        searches.append(time.perf_counter() - start)
        return paths

    for _ in range(min(REPEATS, 2)):  # The first run warms up.
        model.outputs = iter(log_probs if real else ())
        searches.clear()
        with patch.object(Engine, "search", timed):
            start, results = time.perf_counter(), recognizer.recognize(audio)
            elapsed = time.perf_counter() - start
    if failed := [result.reason for result in results if result.status == "error"]:
        sys.exit(failed[0])
    speed = sum(map(len, audio)) / model.sampling_rate / elapsed
    return ["real orders'" if real else "its own", engine, f"{speed:,.0f}", f"{sum(searches) / elapsed:.1%}"]


def main(data: Path) -> None:
    import_cuda()
    torch.manual_seed(0)
    machine = "the simulator, at toy size: its times mean nothing" if TOY else torch.cuda.get_device_name()
    print(f"# The cuda engine\n\nOn {machine}. {THREADS} CPU threads, torch {torch.__version__}.\n")
    orders, dictation = coffee(data), bigram()
    print_section(
        "Search",
        f"{UTTERANCES:,} utterances at 50 frames a second and the default beam, from tensors on the device "
        f"to paths on the host, garbage column included; best of {REPEATS}. The coffee orders are wav2vec2's "
        "real posteriors, repeated; the bigram's text and posteriors are synthetic. Every cuda path is "
        "cpu's, arc for arc. The PyTorch search skips the same blank frames, and prunes nothing.",
        ["graph", "arcs", "search", "costs within 0.01 of cpu's", "ms", "x real time", "time / cuda's"],
        search_rows(orders, with_peer=True) + search_rows(dictation, with_peer=False),
    )
    print_section(
        "Latency",
        f"The first {JOB_UTTERANCES} of those utterances, each searched alone.",
        ["graph", "engine", "median, ms", "longest, ms"],
        latency_rows(orders) + latency_rows(dictation),
    )
    model = RandomNetwork(orders.graph.tokens)
    print_section(
        "A whole job",
        f"{JOB_UTTERANCES} clips of noise as long as the coffee orders, from samples in memory to results, "
        "through wav2vec2-base with random weights, in float32. Its own posteriors are flat, which is the "
        "search's worst case; in the other rows it runs, and real orders' posteriors replace its output.",
        ["posteriors", "engine", "x real time", "share of search"],
        [job_row(data, model, orders, engine, real) for real in (True, False) for engine in ("cuda", "cpu")],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
