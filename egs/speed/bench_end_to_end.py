"""From audio files to results, beside the same model in float32 through transformers with greedy decoding.

Usage: bench_end_to_end.py COFFEE_WORK_DIR
"""

import sys
from functools import partial
from itertools import islice
from pathlib import Path

import soundfile
import torch
from timing import best_times, print_section
from transformers import AutoModelForCTC, AutoProcessor

from k2garb import Recognizer
from k2garb.manifests.jsonl import read_manifest

GRAMMAR = Path(__file__).parents[1] / "coffee/coffee.jsgf"
MODELS = {"parakeet": "nvidia/parakeet-ctc-0.6b", "wav2vec2": "facebook/wav2vec2-base-960h"}
FILES = 16


def plain(name: str):
    """Return a function that transcribes files, as the model's card shows."""
    processor, model = AutoProcessor.from_pretrained(name), AutoModelForCTC.from_pretrained(name, dtype=torch.float32)

    @torch.inference_mode()
    def transcribe(path: str) -> str:
        inputs = processor(soundfile.read(path, dtype="float32")[0], sampling_rate=16000, return_tensors="pt")
        return processor.batch_decode(model(**inputs).logits.argmax(-1))[0]

    return lambda files: list(map(transcribe, files))


def rows(name: str, conditions: dict[str, list[str]]) -> list[list[object]]:
    systems = {"ours": Recognizer.from_grammar(GRAMMAR, MODELS[name], device="cpu").recognize}
    systems["plain"] = plain(MODELS[name])
    found = []
    for condition, files in conditions.items():
        for system in systems.values():
            system(files[:1])
        times = best_times({key: partial(system, files) for key, system in systems.items()}, 2)
        seconds = sum(soundfile.info(file).duration for file in files)
        speeds = [f"{seconds / time:.0f}" for time in times.values()]
        found.append([name, condition, *speeds, f"{times['plain'] / times['ours']:.1f}x"])
    return found


def main(work: Path) -> None:
    conditions = {
        name: [
            cut["recording"]["sources"][0]["source"]
            for cut in islice(read_manifest(work / f"data/{name}.jsonl.gz"), FILES)
        ]
        for name in ("clean", "kitchen6")
    }
    print_section(
        "From files to results",
        f"{FILES} coffee orders, one at a time, on {torch.get_num_threads()} threads, with the weights loaded. "
        "The peer is the same model in float32 through transformers, with greedy decoding.",
        ["model", "audio", "k2garb, x real time", "transformers, x real time", "speed-up"],
        [row for name in MODELS for row in rows(name, conditions)],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
