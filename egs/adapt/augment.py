"""Write the training cuts: noisy copies of the ``tune`` orders, each with its greedy transcript in ``custom``."""

from pathlib import Path

import click
import numpy as np
import soundfile
from lhotse import CutSet, MonoCut
from noise import RATE, scene

from k2garb import Tokens
from k2garb.arrays import run_starts
from k2garb.audio.files import labelled_cut
from k2garb.corpus.recipes.conditions import with_noise

SNRS = (3, 6, 9, 12, 15)
CLEAN_SHARE = 0.05
MARGIN = 0.35
SCENES = 200


def tuning_part(manifest: Path) -> list[MonoCut]:
    return [cut for cut in CutSet.from_file(manifest) if cut.supervisions[0].part == "tune"]


def write_noise(offtopic: list[MonoCut], path: Path, rng: np.random.Generator) -> MonoCut:
    speech, sounds = (
        [
            cut.resample(RATE).load_audio()[0]
            for cut in offtopic
            if Path(cut.recording.sources[0].source).parent.name == kind
        ]
        for kind in ("speech", "noise")
    )
    samples = np.concatenate([scene(speech, sounds, rng) for _ in range(SCENES)])
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples / np.abs(samples).max(), RATE)
    return labelled_cut(path)


def transcribe_and_trim(cut: MonoCut, tokens: Tokens) -> MonoCut:
    """Label a cut with its greedy transcript, and return it without the silence around that."""
    best = cut.load_posteriors().argmax(1)
    merged = best[run_starts(best)]
    cut.supervisions[0].greedy = tokens.text(merged[merged != tokens.blank].tolist())
    times = np.flatnonzero(~np.isin(best, [tokens.blank, tokens.separator])) * cut.posteriors.frame_shift
    start, end = max(0.0, times[0] - MARGIN), min(cut.duration, times[-1] + MARGIN)
    return cut.truncate(offset=float(start), duration=float(end - start), preserve_id=True)


@click.command()
@click.argument("work", type=Path)
@click.option("--model", required=True)
@click.option("--copies", default=3, help="Of each order. The training makes one pass over them all.")
def main(work: Path, model: str, copies: int) -> None:
    rng, tokens, out = np.random.default_rng(0), Tokens.from_model(model), work / "data/train"
    noise = write_noise(tuning_part(work / "data/offtopic.jsonl.gz"), out / "noise.wav", rng)
    orders = tuning_part(work / "exp/base/clean/cuts.jsonl.gz")
    trimmed = [transcribe_and_trim(cut, tokens) for cut in orders]
    cuts = []
    for copy in range(copies):
        clean, noisy = np.split(rng.permutation(len(orders)), [round(CLEAN_SHARE * len(orders))])
        cuts += [orders[index].with_id(f"{orders[index].id}-{copy}") for index in clean]
        for snr, group in zip(SNRS, np.array_split(noisy, len(SNRS)), strict=True):
            own = [trimmed[index].with_id(f"{trimmed[index].id}-{copy}") for index in group]
            cuts += with_noise(own, noise, snr, out)
    CutSet.from_cuts(cuts).to_file(out / "cuts.jsonl.gz")


if __name__ == "__main__":
    main()
