"""Measure spectral subtraction and a shift-averaged second pass, on coffee orders in noises of your choice.

CUTS is the coffee recipe's clean manifest, with or without posteriors. Its first `tune` orders are each mixed with one
clip of NOISES, in turn. Nothing is rejected, so only the model and the search count.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from lhotse import CutSet, MonoCut
from rapidfuzz.distance import Levenshtein
from scipy.stats import binomtest
from shift_average import shift_averaged

from k2garb import AcousticModel, Recognizer
from k2garb.arrays import Array
from k2garb.audio.files import audio_files, labelled_cut
from k2garb.corpus.recipes.conditions import with_noise

GRAMMAR = Path(__file__).parents[1] / "coffee/coffee.jsgf"
SYSTEMS = ("voice detector alone", "with the second pass", "with spectral subtraction", "with both")


def log_probs(model: AcousticModel, samples: Array) -> Iterator[Array]:
    """Yield each system's output. The network runs only once on the same input."""
    known: dict[bytes, tuple[Array, Array]] = {}
    for denoises in (False, True):
        front_end = replace(model.front_end, denoises=denoises)
        prepared = front_end.before(samples)
        (piece,) = prepared.pieces
        if piece.tobytes() not in known:
            first = model.forward(piece)
            known[piece.tobytes()] = first, shift_averaged(model, piece, first)
        yield from (front_end.after(prepared, [output]) for output in known[piece.tobytes()])


def errors(recognizer: Recognizer, clean: MonoCut, noisy: MonoCut, work: Path) -> list[tuple[int, int, int]]:
    """Return for each system whether the order is wrong, its wrong slots, and the greedy reading's word errors."""
    tokens, stored = recognizer.model.tokens, work / f"{noisy.id}.npz"
    if not stored.exists():
        np.savez(stored, *log_probs(recognizer.model, noisy.load_audio()[0]))
    slots, words, rows = clean.supervisions[0].slots, recognizer.recognize(clean).transcript.split(), []
    for output in np.load(stored).values():
        found, best = recognizer.recognize(output).slots, output.argmax(1)
        greedy = tokens.text(best[np.diff(best, prepend=-1) != 0]).split()
        wrong = sum(slots.get(name) != found.get(name) for name in {*slots, *found})
        rows.append((wrong > 0, wrong, Levenshtein.distance(words, greedy)))
    return rows


def cell(own: Array, baseline: Array) -> str:
    """Give the total, with the orders that got better and worse, and the sign test of those."""
    better, worse = int((own < baseline).sum()), int((own > baseline).sum())
    test = (
        f" ({better} better, {worse} worse, p = {binomtest(better, better + worse).pvalue:.2g})"
        if better + worse
        else ""
    )
    return f"{own.sum()}{test}"


@click.command(help=__doc__)
@click.argument("cuts", type=Path)
@click.argument("noises", type=Path)
@click.option("--work", type=Path, required=True, help="A new folder, which gets the audio and the log-probs.")
@click.option("--orders", default=100)
@click.option("--snr", default=0.0)
def main(cuts: Path, noises: Path, work: Path, orders: int, snr: float) -> None:
    clean = [cut for cut in CutSet.from_file(cuts) if cut.supervisions[0].part == "tune"][:orders]
    clips = [labelled_cut(file).resample(16000) for file in audio_files(noises)]
    recognizer = Recognizer.from_grammar(GRAMMAR, reject=False)
    counts = []
    for number, cut in enumerate(clean):
        (noisy,) = with_noise([cut], clips[number % len(clips)], snr, work)
        counts.append(errors(recognizer, cut, noisy, work))
    table = np.array(counts, int).transpose(1, 2, 0)
    print(
        f"| {len(clean)} orders at {snr:g} dB | wrong orders | wrong slots | greedy word errors |\n"
        + "| --- " * 4
        + "|"
    )
    for name, own in zip(SYSTEMS, table, strict=True):
        print(f"| {name} | {' | '.join(map(cell, own, table[0]))} |")


if __name__ == "__main__":
    main()
