"""The search beside FasterDecoder and k2, on the coffee recipe's graph and stored posteriors.

Usage: bench_search.py COFFEE_WORK_DIR. It needs k2 and kaldi-decoder.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from peers import faster_decoder, k2_decoder
from timing import best_cpu_times, print_section

from k2garb import Recognizer
from k2garb.inputs.listing import read_inputs
from k2garb.result import GARB
from k2garb.search import Frames, engine_class

GRAMMAR = Path(__file__).parents[1] / "coffee/coffee.jsgf"
MODELS = {"wav2vec2": "facebook/wav2vec2-base-960h", "parakeet": "nvidia/parakeet-ctc-0.6b"}
BEAMS = (10, 15, 20, 25, 30, 40)


class Task:
    """One model's posteriors of the clean orders."""

    def __init__(self, work: Path, model: str) -> None:
        self.recognizer = Recognizer.from_grammar(GRAMMAR, MODELS[model], threads=1)
        cuts = list(read_inputs([work / f"exp/{model}/clean/cuts.jsonl.gz"]))
        self.log_probs = [cut.stored(self.recognizer.model) for cut in cuts]
        self.slots = [cut.entry()["supervisions"][0]["custom"]["slots"] for cut in cuts]
        self.seconds = sum(cut.entry()["duration"] for cut in cuts)
        self.graph = self.recognizer.graph
        self.frames = Frames.of(self.log_probs, self.graph.tokens.blank, self.graph.garbage)
        self.matrices = np.split(self.frames.scores, self.frames.offsets[1:-1])

    def ours(self, beam: float) -> Callable[[], object]:
        engine = engine_class("cpu")(self.graph.fsa, self.graph.tokens.blank)
        return partial(engine.search, self.frames, self.recognizer.settings.updated({"search_beam": beam}))

    def peer(self, decoder: Callable, beam: float) -> Callable[[], object]:
        return decoder(self.graph.fsa, self.matrices, beam, self.recognizer.settings.max_active_states)

    def right(self, output: object) -> int:
        """Count the best paths that have exactly the labelled slots."""
        fsa, count = self.graph.fsa, 0
        if not isinstance(output, list):
            output = [fsa.aux[arcs[arcs >= 0]] for arcs in np.split(output.arcs[0], self.frames.offsets[1:-1])]
        for ids, slots in zip(output, self.slots, strict=True):
            match = self.recognizer.language.grammar.match([w for i in ids if i and (w := fsa.symbols[i]) != GARB])
            count += bool(match and match.slots == slots)
        return count


def search_rows(model: str, task: Task) -> list[list[object]]:
    systems = {
        "k2garb": task.ours,
        "FasterDecoder": partial(task.peer, faster_decoder),
        "k2": partial(task.peer, k2_decoder),
    }
    default = task.recognizer.settings.search_beam
    wanted = task.right(task.ours(default)())
    narrowest = {
        name: next((beam for beam in BEAMS if task.right(system(beam)()) >= wanted), BEAMS[-1])
        for name, system in systems.items()
    }
    rows = []
    for label, beams in (("default", dict.fromkeys(systems, default)), ("narrowest", narrowest)):
        jobs = {name: system(beams[name]) for name, system in systems.items()}
        times = best_cpu_times(jobs)
        for name, job in jobs.items():
            speed, ratio = task.seconds / times[name], times[name] / times["k2garb"]
            rows.append([model, f"{label}: {beams[name]:g}", name, task.right(job()), f"{speed:,.0f}", f"{ratio:.1f}"])
    return rows


def api_row(model: str, task: Task) -> list[object]:
    beam = task.recognizer.settings.search_beam
    jobs = {
        "api": partial(task.recognizer.recognize, task.log_probs),
        "peer": task.peer(faster_decoder, beam),
        "compile": partial(Recognizer.from_grammar, GRAMMAR, task.recognizer.model),
    }
    times = best_cpu_times(jobs, repeats=3)
    return [
        model,
        f"{1000 * times['api'] / len(task.slots):.1f}",
        f"{task.seconds / times['api']:,.0f}",
        f"{times['peer'] / times['api']:.1f}x",
        f"{times['compile']:.3f} s",
        f"{task.graph.fsa.num_arcs:,}",
    ]


def main(work: Path) -> None:
    tasks = {model: Task(work, model) for model in MODELS}
    print_section(
        "Search",
        f"The {len(tasks['wav2vec2'].slots)} clean coffee orders, on one thread, with the same graph, posteriors and "
        "garbage column. Each decoder's input is in its own form before the clock starts; k2garb's merging of blank "
        "frames is timed. `narrowest` is each decoder's first beam of "
        f"{', '.join(map(str, BEAMS))} that gets as many orders right as k2garb's default, before any rejection.",
        ["model", "beam", "decoder", "orders right", "x real time", "time / k2garb's"],
        [row for model, task in tasks.items() for row in search_rows(model, task)],
    )
    print_section(
        "The API and compiling",
        "The same orders at the default beam. The API goes from arrays in memory to finished results on one thread: "
        "input checks, garbage column, search, parsing and confidence. Compiling is from the grammar file to a "
        "ready recogniser.",
        ["model", "API, ms an order", "API, x real time", "API / FasterDecoder's search", "compile", "arcs"],
        [api_row(model, task) for model, task in tasks.items()],
    )
    command = [sys.executable, "-m", "k2garb"]
    runs = {
        "--help": ["--help"],
        "decode --help": ["decode", "--help"],
        "decode, the stored wav2vec2 posteriors of those orders": [
            *("decode", work / "exp/wav2vec2/clean/cuts.jsonl.gz", "--grammar", GRAMMAR),
            *("--model", MODELS["wav2vec2"]),
        ],
    }
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    times = best_cpu_times({name: partial(run, command + arguments) for name, arguments in runs.items()})
    rows = [[name, f"{seconds:.2f}"] for name, seconds in times.items()]
    print_section("Command line", "Whole processes, best of three.", ["k2garb", "seconds"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
