"""A transducer's search beside its encoder, and from files to results beside transformers' greedy decoding.

Usage: bench_transducer.py GRAMMAR AUDIO_FOLDER [LANG_DIR]. LANG_DIR is a further language, such as a large n-gram.
"""

import sys
from functools import partial
from pathlib import Path

import soundfile
import torch
from timing import best_times, print_section
from transformers import AutoProcessor, ParakeetForTDT

from k2garb import Recognizer
from k2garb.acoustic import load_model
from k2garb.acoustic.languages import MULTILINGUAL_MODEL
from k2garb.inputs.inputs import as_input

FILES = 10


def plain():
    """Return a function that transcribes clips, as the model's card shows."""
    processor = AutoProcessor.from_pretrained(MULTILINGUAL_MODEL)
    model = ParakeetForTDT.from_pretrained(MULTILINGUAL_MODEL, dtype=torch.float32)

    @torch.inference_mode()
    def transcribe(path: Path) -> str:
        inputs = processor(as_input(path, 0, None).samples(16000), sampling_rate=16000, return_tensors="pt")
        return processor.batch_decode(model.generate(**inputs).sequences, skip_special_tokens=True)[0]

    return lambda files: list(map(transcribe, files))


def main(grammar: str, folder: str, *languages: str) -> None:
    files, model = sorted(Path(folder).iterdir())[:FILES], load_model(MULTILINGUAL_MODEL, "cpu")
    clips = [as_input(file, 0, None).samples(model.sampling_rate) for file in files]
    frames = list(map(model.log_probs, clips))
    recognizers = {grammar: Recognizer.from_grammar(grammar, model)}
    recognizers |= {language: Recognizer.load(language, model) for language in languages}

    jobs = {"encoder": lambda: list(map(model.log_probs, clips)), "transformers, greedy": partial(plain(), files)}
    for name, recognizer in recognizers.items():
        jobs[f"search and decision: {name}"] = lambda own=recognizer: list(map(own.recognize, frames))
        jobs[f"files to results: {name}"] = partial(recognizer.recognize, files)
    seconds = sum(soundfile.info(file).duration for file in files)
    print_section(
        "A transducer",
        f"{len(files)} files of {seconds:.0f} s, one at a time, on {torch.get_num_threads()} threads, with the weights "
        "loaded. transformers runs the same model in float32.",
        ["", "seconds", "x real time"],
        [[name, f"{time:.2f}", f"{seconds / time:.0f}"] for name, time in best_times(jobs, 2).items()],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
