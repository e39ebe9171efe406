"""Exact counts beside sampling, and training a trigram beside IRSTLM."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from lm_data import made_up_words, zipf_lines
from timing import best_cpu_times, print_section

from k2garb.fsa import sample
from k2garb.grammar import load_grammar
from k2garb.lm.counts import Counts
from k2garb.lm.sentences import Sentences
from k2garb.lm.training.expected import expected_counts

EGS = Path(__file__).parents[1]
GRAMMARS = {
    "coffee": ("coffee/coffee.jsgf", ()),
    "restaurant, its lists as classes": ("dstc2/restaurant.jsgf", ("area", "pricerange", "food", "name")),
    "restaurant, word by word": ("dstc2/restaurant.jsgf", ()),
}
SENTENCES = 200_000


def count_rows(name: str, order: int) -> list[object]:
    path, classes = GRAMMARS[name]
    fsa = load_grammar(EGS / path).to_fsa(classes)
    sampled = best_cpu_times({"": lambda: Counts.of_text(Sentences.of(sample(fsa, SENTENCES)), order)}, 1)[""]
    exact = best_cpu_times({"": partial(expected_counts, fsa, order)}, 5)[""]
    size = len(expected_counts(fsa, order).index) - 1
    return [
        name,
        order,
        f"{size:,}",
        f"{1000 * exact:.1f}",
        f"{1000 * sampled:.0f}",
        f"{sampled / exact:.0f}x",
    ]


def training_rows(size: int, commands: dict[str, list[list[object]]], repeats: int) -> list[list[object]]:
    peaks = dict.fromkeys(commands, 0)

    def run(name: str) -> None:
        for command in commands[name]:
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"{name} failed")
            peaks[name] = max(peaks[name], usage.ru_maxrss)

    times = best_cpu_times({name: partial(run, name) for name in commands}, repeats)
    peer = min((seconds for name, seconds in times.items() if "IRSTLM" in name), default=None)
    return [
        [
            f"{size:,}",
            name,
            f"{seconds:.2f}",
            f"{peaks[name] / 1024:,.0f}",
            f"{peer / seconds:.1f}x" if peer else "",
        ]
        for name, seconds in times.items()
    ]


def write_text(path: str, size: str, vocabulary: str) -> None:
    rng = np.random.default_rng(0)
    lines = zipf_lines(int(size), made_up_words(int(vocabulary), rng), rng)
    Path(path).write_text("".join(f"{line}\n" for line in lines))
    Path(f"{path}.marked").write_text("".join(f"<s> {line} </s>\n" for line in lines))


def main(work: Path) -> None:
    k2garb = [sys.executable, "-m", "k2garb"]
    text, lang, arpa = work / "text.txt", work / "lang", work / "lm.arpa"
    build = [*k2garb, "build", "-o", lang, "--text", text]
    trigram = [*build, "--lm", "ngram", "--order", "3"]
    irstlm = ["irstlm", "tlm", f"-tr={text}.marked", "-n=3", "-ps=no", f"-o={arpa}"]
    both = {"build, Kneser-Ney": [trigram], "build, --lm auto": [build]}
    million = {
        **both,
        "build, Witten-Bell": [[*trigram, "--smoothing", "wb"]],
        "build, Kneser-Ney, then lm arpa": [trigram, [*k2garb, "lm", "arpa", lang, "-o", arpa]],
        "IRSTLM, shift-beta": [[*irstlm, "-lm=sb"]],  # Its Kneser-Ney refuses this text.
        "IRSTLM, Witten-Bell": [[*irstlm, "-lm=wb"]],
    }
    rows = []
    for size, vocabulary, commands, repeats in ((10**6, 20_000, million, 2), (10**7, 50_000, both, 1)):
        # A child's peak memory starts from its parent's, so the text is made in a process of its own.
        subprocess.run([sys.executable, __file__, text, str(size), str(vocabulary)], check=True)
        rows += training_rows(size, commands, repeats)
    print_section(
        "Training a trigram",
        "Whole processes, on synthetic Zipf text with 20,000 or 50,000 different words. `build` normalises the "
        "text and stores the model with its word automaton; IRSTLM (`tlm`, unpruned) writes ARPA.",
        ["words", "command", "seconds", "peak MB", "against IRSTLM's faster method"],
        rows,
    )
    print_section(
        "Exact counts of a grammar",
        f"From the grammar's automaton to n-gram counts: exactly, and by generating {SENTENCES:,} sentences "
        "with k2garb's own sampler and counting them.",
        ["grammar", "order", "n-grams", "exact, ms", "sampled, ms", "speed-up"],
        [count_rows(name, order) for name in GRAMMARS for order in (2, 3)],
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_text(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
