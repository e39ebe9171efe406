"""A whole `k2garb decode` job over stored posteriors: its speed, and its peak memory at two sizes."""

import os
import string
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import print_section

from k2garb import AcousticModel, Tokens
from k2garb.inputs.posteriors import store_posteriors
from k2garb.manifests.jsonl import read_manifest, write_manifest

GRAMMAR = Path(__file__).parents[1] / "demo/cafe.jsgf"
SYMBOLS = ["<blk>", "|", *string.ascii_lowercase]
SENTENCES = ["a large tea", "well erase this", "how are you", "stop", "a small coffee with milk"]
SIZES = (5_000, 50_000)


def stored_cuts(folder: Path) -> list[dict]:
    """Return a cut for each sentence, with posteriors that spell it."""
    model, cuts = AcousticModel(Tokens(SYMBOLS, 0), 0.02), []
    for sentence in SENTENCES:
        columns = [column for letter in sentence.replace(" ", "|") for column in (SYMBOLS.index(letter), 0)]
        logits = 12 * np.eye(len(SYMBOLS))[columns]
        cut = {"start": 0, "duration": 1.0, "channel": 0, "supervisions": [], "type": "MonoCut"}
        cuts.append(store_posteriors(cut, logits - np.logaddexp.reduce(logits[0]), model, folder))
    return cuts


def run(folder: Path, cuts: list[dict], size: int) -> tuple[float, float]:
    """Return the job's CPU seconds and its peak megabytes."""
    manifest, output = folder / "cuts.jsonl.gz", folder / "results.jsonl"
    write_manifest(manifest, ({**cuts[index % len(cuts)], "id": f"cut{index}"} for index in range(size)))
    options = ["--grammar", GRAMMAR, "--tokens", folder / "tokens.txt", "--frame-shift", "0.02", "-o", output]
    command = [sys.executable, "-m", "k2garb", "decode", *map(str, [manifest, *options])]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status or sum(1 for _ in read_manifest(output)) != size:
        sys.exit("The job failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tokens.txt").write_text("\n".join(SYMBOLS))
        cuts = stored_cuts(folder / "arrays")
        run(folder, cuts, len(cuts))  # Fills Numba's cache.
        measured = {size: run(folder, cuts, size) for size in SIZES}
    least = measured[SIZES[0]][1]
    print_section(
        "Jobs",
        "`k2garb decode MANIFEST -o FILE` with the demo grammar, from the process's start to its end. Each cut has "
        "under a second of synthetic stored posteriors, so this is the cost of the job itself.",
        ["cuts", "seconds", "cuts a second", "peak memory, MB", "over the smaller job's"],
        [
            [f"{size:,}", f"{seconds:.1f}", f"{size / seconds:,.0f}", f"{peak:.0f}", f"{peak / least - 1:+.1%}"]
            for size, (seconds, peak) in measured.items()
        ],
    )


if __name__ == "__main__":
    main()
