"""Recognise tightly cut 8 kHz digits with and without the front end's margins of silence.

RECORDINGS is the Free Spoken Digit Dataset's folder, whose files are named DIGIT_SPEAKER_TAKE.wav.
"""

from collections import Counter, defaultdict
from pathlib import Path

import click
import numpy as np
import soundfile

from k2garb import AcousticModel, Recognizer
from k2garb.acoustic import load_model
from k2garb.arrays import Array
from k2garb.audio.samples import array_samples

GRAMMAR = Path(__file__).with_name("digits.jsgf")
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
COLUMNS = ("clips", "greedy right", "search right", "accepted and right", "accepted and wrong")


def log_probs(model: AcousticModel, file: Path, pads: bool, work: Path) -> Array:
    samples = array_samples(*soundfile.read(file, dtype="float32"), model.sampling_rate)
    prepared, stored = model.front_end.before(samples, pads=pads), work / f"{file.stem}-{pads}.npy"
    if not stored.exists():
        np.save(stored, model.forward(prepared.pieces[0]))
    return model.front_end.after(prepared, [np.load(stored)])


def outcomes(output: Array, digit: str, careful: Recognizer, trusting: Recognizer) -> list[bool]:
    best, accepted = output.argmax(1), careful.recognize(output).slots
    greedy = careful.model.tokens.text(best[np.diff(best, prepend=-1) != 0])
    right = {"digit": digit}
    return [
        True,
        greedy == digit,
        trusting.recognize(output).slots == right,
        accepted == right,
        accepted not in ({}, right),
    ]


@click.command(help=__doc__)
@click.argument("recordings", type=Path)
@click.option("--model", "name")
@click.option("--work", type=Path, required=True, help="Gets the network's outputs. Use one for each model.")
@click.option("--files", default="*.wav", help="A pattern, to take only some.")
@click.option("--without/--only-with", default=True, help="Whether to run without the margins too.")
def main(recordings: Path, name: str | None, work: Path, files: str, without: bool) -> None:
    work.mkdir(parents=True, exist_ok=True)
    model = load_model(name)
    careful = Recognizer.from_grammar(GRAMMAR, model)
    trusting = Recognizer.from_grammar(GRAMMAR, model, reject=False, garbage=False)
    print(f"| speaker | margins | {' | '.join(COLUMNS)} |\n" + "| --- " * (2 + len(COLUMNS)) + "|")
    for pads in (True, False)[: 1 + without]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for file in sorted(recordings.glob(files)):
            digit, speaker, _ = file.stem.split("_")
            found = outcomes(log_probs(model, file, pads, work), DIGITS[int(digit)], careful, trusting)
            counts[speaker].update(column for column, is_so in zip(COLUMNS, found, strict=True) if is_so)
        for speaker, own in counts.items():
            print(f"| {speaker} | {'yes' if pads else 'no'} | {' | '.join(str(own[c]) for c in COLUMNS)} |", flush=True)


if __name__ == "__main__":
    main()
