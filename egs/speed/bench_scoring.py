"""``k2garb score`` against sclite and jiwer, from files to a printed result, and on one very long pair."""

import os
import random
import re
import string
import subprocess
import sys
import tempfile
from functools import partial
from itertools import accumulate
from pathlib import Path

from timing import best_cpu_times, print_section

JIWER = """
import sys, jiwer
def read(path):
    return {id: text for text, _, id in (line.rpartition("(") for line in open(path))}
ref, hyp = map(read, sys.argv[1:])
print(f"WER {100 * jiwer.process_words(list(ref.values()), [hyp[id] for id in ref]).wer:.2f}%")
"""
WER = re.compile(r"WER +([\d.]+)%|Sum/Avg.* ([\d.]+) +[\d.]+ *\|")


def write_pair(folder: Path, utterances: int, shortest: int, longest: int) -> tuple[str, str]:
    """Write trn files with Zipf-distributed words, about 15% errors, and some runs of GARBs."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(5_000)]
    draw = partial(rng.choices, words, cum_weights=list(accumulate(1 / rank for rank in range(1, 5_001))))
    paths = str(folder / "ref.trn"), str(folder / "hyp.trn")
    with open(paths[0], "w") as refs, open(paths[1], "w") as hyps:
        for n in range(utterances):
            ref, hyp = draw(k=rng.randint(shortest, longest)), []
            for word in ref:
                fate = rng.random()
                if fate > 0.15:
                    hyp.append(word)
                elif fate > 0.12:
                    hyp += ["GARB"] * rng.randint(1, 2)
                elif fate > 0.03:
                    hyp += [word, *draw()] if fate > 0.09 else draw()
            print(*ref, f"(s{n // 1000}_{n})", file=refs)
            print(*hyp, f"(s{n // 1000}_{n})", file=hyps)
    return paths


def compare(ref: str, hyp: str, tools: list[str], repeats: int) -> list[tuple[str, ...]]:
    """Return each tool's name, time, peak memory and WER, and k2garb's speed-up over it."""
    commands = {
        "k2garb": [sys.executable, "-m", "k2garb", "score", ref, hyp],
        "jiwer": [sys.executable, "-c", JIWER, ref, hyp],
        "sclite": ["sctk", "sclite", "-r", ref, "-h", hyp, "-i", "spu_id", "-f", "0", "-o", "sum", "stdout"],
    }
    found = {}

    def run(tool: str) -> None:
        with subprocess.Popen(commands[tool], stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        found[tool] = f"{usage.ru_maxrss >> 10:,}", "".join(WER.findall(output)[0]) + "%"

    run("k2garb")  # The first large run after installing compiles the kernel.
    times = best_cpu_times({tool: partial(run, tool) for tool in tools}, repeats)
    return [(tool, f"{times[tool]:.2f}", *found[tool], f"{times[tool] / times['k2garb']:.1f}x") for tool in tools]


def main() -> None:
    cases = {
        "100 utterances": ((100, 3, 17), ["k2garb", "jiwer", "sclite"], 3),
        "100,000 utterances": ((100_000, 3, 17), ["k2garb", "jiwer", "sclite"], 3),
        "one pair of 20,000 words": ((1, 20_000, 20_000), ["k2garb", "jiwer"], 1),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for case, (size, tools, repeats) in cases.items():
            rows += [(case, *row) for row in compare(*write_pair(Path(folder), *size), tools, repeats)]
    print_section(
        "Scoring",
        "Whole processes, from synthetic trn files to the printed result. Utterances have 3 to 17 words. "
        "k2garb makes two alignments, `nist` and `garb`; the WER shown is `nist`'s. jiwer gives every edit "
        "the same cost, which allows a bit-parallel algorithm but is not sclite's alignment. "
        "sclite is not run on the long pair.",
        ["input", "tool", "seconds", "peak MB", "WER", "time over k2garb's"],
        rows,
    )


if __name__ == "__main__":
    main()
