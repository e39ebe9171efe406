"""The peer of a job: batched greedy decoding through transformers, in bfloat16."""

import importlib
import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import soundfile
import torch
from timing import print_section
from torch.utils.data import DataLoader
from transformers import BatchFeature, ParakeetForCTC, SequenceFeatureExtractor
from transformers.audio_utils import mel_filter_bank
from workload import DEVICE, REHEARSAL, audio_folder, durations, random_model

from k2garb.jit import available_cores

BATCH = 2 if REHEARSAL else 128
WORKERS = 0 if REHEARSAL else available_cores() - 1
BATCHES_ALONE, BATCHES_WITH_WORKERS = 16, 120


def feature_extractor(folder: Path) -> SequenceFeatureExtractor:
    """Before 5.27, transformers takes Parakeet's mel filters from librosa, which a bare host lacks."""

    def mel(sr: int, n_fft: int, n_mels: int, fmin: float, fmax: float, norm: str) -> object:
        return mel_filter_bank(n_fft // 2 + 1, n_mels, fmin, fmax, sr, norm, "slaney").T

    module = importlib.import_module("transformers.models.parakeet.feature_extraction_parakeet")
    vars(module).setdefault("librosa", SimpleNamespace(filters=SimpleNamespace(mel=mel)))
    return module.ParakeetFeatureExtractor.from_pretrained(folder)


def features(extractor: SequenceFeatureExtractor, files: Sequence[Path]) -> BatchFeature:
    audio = [soundfile.read(file, dtype="float32")[0] for file in files]
    return extractor(audio, sampling_rate=extractor.sampling_rate, return_tensors="pt")


def speed(network: ParakeetForCTC, batches: Iterable[BatchFeature], seconds: Sequence[float]) -> float:
    """Return the times real time over the second half of the batches."""
    ends = [time.perf_counter()]
    with torch.inference_mode():
        for batch in batches:
            inputs = batch["input_features"].to(DEVICE).bfloat16(), batch["attention_mask"].to(DEVICE)
            network(*inputs).logits.argmax(-1).tolist()
            ends.append(time.perf_counter())
    half = len(seconds) // 2
    return sum(seconds[half:]) / (ends[-1] - ends[half])


def main() -> None:
    folder = random_model()
    network = ParakeetForCTC.from_pretrained(folder, dtype=torch.bfloat16).to(DEVICE).eval()
    extractor, files = feature_extractor(folder), sorted(audio_folder("clean").iterdir())
    duration = dict(zip(files, durations(files), strict=True))

    def sorted_batches(count: int) -> tuple[list[list[Path]], list[float]]:
        chosen = sorted(files[: count * BATCH], key=duration.__getitem__)
        batches = [chosen[start : start + BATCH] for start in range(0, len(chosen), BATCH)]
        batches = batches[::2] + batches[1::2]  # The half that is timed has all lengths.
        return batches, [sum(map(duration.__getitem__, batch)) for batch in batches]

    rows = []
    batches, seconds = sorted_batches(BATCHES_WITH_WORKERS)
    read = partial(features, extractor)
    loader = DataLoader(batches, batch_size=None, collate_fn=read, num_workers=WORKERS, pin_memory=not REHEARSAL)
    rows.append([f"a `DataLoader` with {WORKERS} workers", f"{speed(network, loader, seconds):,.0f}"])
    batches, seconds = sorted_batches(BATCHES_ALONE)
    rows.append(["the model's own process", f"{speed(network, map(read, batches), seconds):,.0f}"])
    print_section(
        "Greedy decoding through transformers",
        f"The clean files and the same random weights in `ParakeetForCTC`, in bfloat16, in batches of {BATCH} "
        "sorted by length, from files to each frame's best token on the host. It has no front end, search or "
        "verification, and makes no text. The speed is that of the second half of the run.",
        ["files are read and features computed in", "times real time"],
        rows,
    )


if __name__ == "__main__":
    main()
