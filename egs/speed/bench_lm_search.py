"""N-gram graphs: compiling beside k2's route, and searching beside FasterDecoder.

Usage: bench_lm_search.py [AN4_POSTERIORS...], with cut manifests from egs/an4/run.sh. It needs k2 and kaldi-decoder.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import k2
import numpy as np
import torch
from lm_tasks import SETTINGS, TOKENS, UTTERANCES, Task, dictation, spoken, timetable
from peers import faster_decoder
from timing import best_cpu_times, print_section

from k2garb.acoustic import load_model
from k2garb.fsa import Fsa
from k2garb.fsa.k2 import to_k2_dict
from k2garb.garbage import BestToken
from k2garb.graph.compile import Graph, compile_graph
from k2garb.inputs.listing import read_inputs
from k2garb.language import defaults
from k2garb.scoring import score
from k2garb.search import Frames, engine_class
from k2garb.settings import Settings

FRAME_SHIFT = 0.02
TASKS = {"class trigram, 3,000 names": timetable, "bigram, 20,000 words": dictation}
BEAMS = (4, 6, 8, 10, 12, 14, 16, 18, 20, 25)


def k2_route(words: Fsa) -> Callable[[], k2.Fsa]:
    """Return icefall's steps from L and G to HLG. Until it is determinised, G has #0, #1... for epsilons."""
    first_token, first_word = len(TOKENS), len(words.symbols)
    epsilons = np.flatnonzero(words.label == 0)
    rank = np.arange(len(epsilons)) - np.searchsorted(words.src[epsilons], words.src[epsilons])
    label = words.label.copy()
    label[epsilons] = first_word + rank
    g = Fsa(words.src, words.dst, label, words.cost, words.final, aux=label)
    arcs = [(0, 0, first_token + number, first_word + number) for number in range(rank.max() + 1)]
    states = 1
    for word, symbol in enumerate(words.symbols[1:], 1):
        columns = [*TOKENS.spell(symbol)[0], TOKENS.separator]
        path = [0, *range(states, states + len(columns) - 1), 0]
        arcs += zip(path, path[1:], columns, [word] + [0] * len(columns), strict=False)
        states += len(columns) - 1
    src, dst, label, aux = zip(*arcs, strict=True)
    lexicon = Fsa.from_arrays(src, dst, label, np.zeros(len(src)), [0] + [np.inf] * (states - 1), aux=aux)
    stored = [{k: v for k, v in to_k2_dict(fsa).items() if k != "arc_ids"} for fsa in (lexicon, g)]

    def job() -> k2.Fsa:
        lg = k2.connect(k2.compose(*(k2.arc_sort(k2.Fsa.from_dict(each)) for each in stored)))
        lg = k2.connect(k2.determinize(lg))
        lg.labels = torch.where(lg.labels >= first_token, 0, lg.labels)
        lg.aux_labels.values[lg.aux_labels.values >= first_word] = 0
        lg = k2.connect(k2.remove_epsilon(lg))
        lg.aux_labels = lg.aux_labels.remove_values_eq(0)
        return k2.arc_sort(k2.connect(k2.compose(k2.ctc_topo(first_token - 1), k2.arc_sort(lg))))

    return job


def compile_row(name: str, task: Task) -> list[object]:
    route, sizes = k2_route(task.language.fsa), []
    ours = best_cpu_times({"": task.compile}, 2)[""]
    theirs = best_cpu_times({"": lambda: sizes.append(route().num_arcs)}, 1)[""]
    arcs = task.language.fsa.num_arcs, task.compile().fsa.num_arcs, sizes[0]
    return [name, *(f"{count:,}" for count in arcs), f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]


def search_rows(
    graph: Graph, settings: Settings, matrices: list[np.ndarray], sentences: list[str], frame_shift: float
) -> list[list[object]]:
    """Return the rows of k2garb at its default settings, and of FasterDecoder at its first beam that is as accurate."""
    fsa, frames = graph.fsa, Frames.of(matrices, graph.tokens.blank, graph.garbage)
    engine = engine_class("cpu")(fsa, graph.tokens.blank, threads=1)

    def ours() -> list[np.ndarray]:
        path = engine.search(frames, settings).arcs[0]
        return [fsa.aux[arcs[arcs >= 0]] for arcs in np.split(path, frames.offsets[1:-1])]

    def wer(job: Callable) -> float:
        hypotheses = (" ".join(fsa.symbols[word] for word in words if word) for words in job())
        return 100 * score(dict(enumerate(sentences)), dict(enumerate(hypotheses)))["nist"]["wer"]

    our_wer = wer(ours)
    for beam in BEAMS:
        theirs = faster_decoder(fsa, np.split(frames.scores, frames.offsets[1:-1]), beam, settings.max_active_states)
        if (their_wer := wer(theirs)) <= our_wer + 0.1:
            break
    times = best_cpu_times({"k2garb": ours, "FasterDecoder": theirs}, 2)
    speed = {system: len(frames.scores) * frame_shift / seconds for system, seconds in times.items()}
    return [
        [system, width, f"{error:.1f}", f"{speed[system]:,.0f}", f"{speed[system] / speed['FasterDecoder']:.1f}x"]
        for system, width, error in (("k2garb", "default", our_wer), ("FasterDecoder", beam, their_wer))
    ]


def real_rows(manifest: Path) -> Iterator[list[object]]:
    """Decode every second speaker's stored posteriors, with the others' transcripts added to each model's text."""
    cuts = list(read_inputs([manifest]))
    labels = [cut.entry()["supervisions"][0] for cut in cuts]
    tested = sorted({label["speaker"] for label in labels})[1::2]
    text = [label["text"] for label in labels if label["speaker"] not in tested]
    sentences = [label["text"] for label in labels if label["speaker"] in tested]
    model = load_model(cuts[0].entry()["custom"]["posteriors_model"])
    matrices = [cut.stored(model) for cut, label in zip(cuts, labels, strict=True) if label["speaker"] in tested]
    settings = Settings().updated(defaults.NGRAM).updated(defaults.NGRAM_SUBWORD if model.tokens.subword else {})
    for name, make in TASKS.items():
        graph = compile_graph(
            make(np.random.default_rng(0), extra=text).language.fsa, model.tokens, BestToken(), settings
        )
        for row in search_rows(graph, settings, matrices, sentences, model.frame_shift):
            yield [name, model.name, *row]


def main(manifests: list[Path]) -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    tasks = {name: make(rng) for name, make in TASKS.items()}
    print_section(
        "Compiling an n-gram's graph",
        "From the same word automaton, trained on synthetic text, to a CTC graph over 28 characters, without "
        "garbage. k2's route is icefall's: compose with L, determinize, remove epsilons, compose with "
        "`ctc_topo`. Its L and G are made before the clock starts.",
        ["model", "word arcs", "k2garb's arcs", "k2's arcs", "k2garb, s", "k2, s", "speed-up"],
        [compile_row(name, task) for name, task in tasks.items()],
    )
    rows = []
    for name, task in tasks.items():
        matrices = [spoken(sentence, rng) for sentence in task.sentences]
        own = search_rows(task.compile(), SETTINGS, matrices, task.sentences, FRAME_SHIFT)
        rows += [[name, "synthetic", *row] for row in own]
    print_section(
        "Searching an n-gram's graph",
        f"On one thread and the same graph. The synthetic log-probs are of {UTTERANCES} held-out sentences. The real "
        "ones are of every second speaker of AN4; for them the other speakers' transcripts are added to the text, and "
        f"the graph has garbage. FasterDecoder has the first beam of {', '.join(map(str, BEAMS))} that comes within "
        "0.1 of k2garb's WER.",
        ["model", "posteriors", "decoder", "beam", "WER", "x real time", "against FasterDecoder"],
        [*rows, *(row for manifest in manifests for row in real_rows(manifest))],
    )


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
