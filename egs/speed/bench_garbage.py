"""The class bigram as the garbage model, beside the default: its cost, and whether it helps.

Usage: bench_garbage.py TEXT ORDERS OFFTOPIC. TEXT has a sentence on each line, and the others are cut manifests of one
model's posteriors from egs/coffee/run.sh.
"""

import sys
import tracemalloc
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from timing import best_cpu_times, print_section

from k2garb import GarbageModel, Recognizer
from k2garb.acoustic import load_model
from k2garb.garbage import BestToken, TokenBigram
from k2garb.inputs.listing import read_inputs

GRAMMAR = Path(__file__).resolve().parents[1] / "coffee/coffee.jsgf"


def main(text: str, orders_path: str, offtopic_path: str) -> None:
    cuts = list(read_inputs([orders_path]))
    model = load_model(cuts[0].entry()["custom"]["posteriors_model"])
    orders, slots = (
        [cut.stored(model) for cut in cuts],
        [cut.entry()["supervisions"][0]["custom"]["slots"] for cut in cuts],
    )
    offtopic = [cut.stored(model) for cut in read_inputs([offtopic_path])]
    with_talk = [np.concatenate([talk, order]) for order, talk in zip(orders, cycle(offtopic))]
    sentences = Path(text).read_text("utf-8").splitlines()

    def recognizer(garbage: GarbageModel) -> Recognizer:
        return Recognizer.from_grammar(GRAMMAR, model, garbage_model=garbage, threads=1)

    def row(name: str, garbage: GarbageModel) -> list[object]:
        ready = recognizer(garbage)
        right = [
            sum(result.slots == labels for result, labels in zip(ready.recognize(batch), slots, strict=True))
            for batch in (orders, with_talk)
        ]
        accepted = sum(bool(result.commands) for result in ready.recognize(offtopic))
        seconds = best_cpu_times({"": partial(ready.recognize, orders)}, 2)[""]
        tracemalloc.start()
        recognizer(garbage).recognize(orders[0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [name, f"{ready.graph.fsa.num_arcs:,}", f"{peak / 1e6:.1f}", f"{seconds:.2f}", *right, accepted]

    print_section(
        f"Garbage models with {model.name}",
        f"The coffee grammar on {len(orders)} orders and {len(offtopic)} off-topic clips. For side talk, the "
        "posteriors of an off-topic clip are put before those of each order. Memory is the peak of compiling and "
        "one decode, and CPU time is from the orders' posteriors to their results on one thread.",
        ["garbage model", "arcs", "MB", "seconds", "orders right", "after side talk", "off-topic accepted"],
        [row("best", BestToken()), row("TokenBigram", TokenBigram(model.tokens, sentences))],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
