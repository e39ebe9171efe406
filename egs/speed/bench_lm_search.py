"""N-gram graphs: compiling beside k2's route, and searching beside FasterDecoder. It needs both."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

import k2
import numpy as np
import torch
from lm_tasks import SETTINGS, TOKENS, UTTERANCES, Task, dictation, spoken, timetable
from peers import faster_decoder
from timing import best_times, print_section

from k2garb.fsa import Fsa
from k2garb.fsa.k2 import to_k2_dict
from k2garb.scoring import score
from k2garb.search import Frames, engine_class

FRAME_SHIFT = 0.02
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
    ours = best_times({"": task.compile}, 2)[""]
    theirs = best_times({"": lambda: sizes.append(route().num_arcs)}, 1)[""]
    arcs = task.language.fsa.num_arcs, task.compile().fsa.num_arcs, sizes[0]
    return [name, *(f"{count:,}" for count in arcs), f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"]


def search_rows(name: str, task: Task, rng: np.random.Generator) -> list[list[object]]:
    fsa, matrices = task.compile().fsa, [spoken(sentence, rng) for sentence in task.sentences]
    frames, engine = (
        Frames.of(matrices, TOKENS.blank, None),
        engine_class("cpu")(fsa, TOKENS.blank, threads=1),
    )

    def ours(beam: float) -> Callable[[], list[np.ndarray]]:
        search = partial(engine.search, frames, SETTINGS.updated({"search_beam": beam}))
        return lambda: [fsa.aux[arcs[arcs >= 0]] for arcs in np.split(search().arcs[0], frames.offsets[1:-1])]

    def wer(hypotheses: list[str]) -> float:
        return 100 * score(dict(enumerate(task.sentences)), dict(enumerate(hypotheses)))["nist"]["wer"]

    def job_wer(job: Callable) -> float:
        return wer([" ".join(fsa.symbols[word] for word in words if word) for words in job()])

    systems = {
        "k2garb": ours,
        "FasterDecoder": partial(faster_decoder, fsa, matrices, max_active=SETTINGS.max_active_states),
    }
    best, chosen = job_wer(ours(SETTINGS.search_beam)), {}
    for system, setup in systems.items():
        for beam in BEAMS:
            job = setup(beam)
            chosen[system] = beam, job, job_wer(job)
            if chosen[system][2] <= best + 0.1:
                break
    chosen["k2garb, default beam"] = SETTINGS.search_beam, ours(SETTINGS.search_beam), best
    times = best_times({system: job for system, (_, job, _) in chosen.items()}, 2)
    greedy = wer([TOKENS.text(column for column, _ in groupby(m.argmax(1).tolist())) for m in matrices])
    seconds = len(frames.scores) * FRAME_SHIFT
    return [
        [
            name,
            f"{greedy:.1f}",
            system,
            f"{beam:g}",
            f"{error:.1f}",
            f"{seconds / times[system]:,.0f}",
            f"{times['FasterDecoder'] / times[system]:.1f}x",
        ]
        for system, (beam, _, error) in chosen.items()
    ]


def main() -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    tasks = {"class trigram, 3,000 names": timetable(rng), "bigram, 20,000 words": dictation(rng)}
    print_section(
        "Compiling an n-gram's graph",
        "From the same word automaton, trained on synthetic text, to a CTC graph over 28 characters, without "
        "garbage. k2's route is icefall's: compose with L, determinize, remove epsilons, compose with "
        "`ctc_topo`. Its L and G are made before the clock starts.",
        ["model", "word arcs", "k2garb's arcs", "k2's arcs", "k2garb, s", "k2, s", "speed-up"],
        [compile_row(name, task) for name, task in tasks.items()],
    )
    print_section(
        "Searching an n-gram's graph",
        f"Synthetic log-probs of {UTTERANCES} held-out sentences, on one thread and the same graph. Each "
        f"decoder has the first beam of {', '.join(map(str, BEAMS))} that comes within 0.1 of the WER at "
        "k2garb's default beam.",
        ["model", "greedy WER", "decoder", "beam", "WER", "x real time", "against FasterDecoder"],
        [row for name, task in tasks.items() for row in search_rows(name, task, rng)],
    )


if __name__ == "__main__":
    main()
