"""From audio files to results, beside the same model in float32 through transformers with greedy decoding.

WORK is the coffee recipe's folder. With --baseline, the folder that holds another version's `k2garb` package, that
version is timed too. Each system has a process of its own, and they take turns at each file.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import click
import soundfile
from timing import print_section

from k2garb.manifests.jsonl import read_manifest

GRAMMAR = Path(__file__).parents[1] / "coffee/coffee.jsgf"
MODELS = {"parakeet": "nvidia/parakeet-ctc-0.6b", "wav2vec2": "facebook/wav2vec2-base-960h"}

K2GARB = f"""
from k2garb import Recognizer
recognizer = Recognizer.from_grammar({str(GRAMMAR)!r}, sys.argv[1], device="cpu")
def transcribe(path):
    return recognizer.recognize(path).text
"""
TRANSFORMERS = """
import soundfile, torch
from transformers import AutoModelForCTC, AutoProcessor
processor = AutoProcessor.from_pretrained(sys.argv[1])
model = AutoModelForCTC.from_pretrained(sys.argv[1], dtype=torch.float32)
@torch.inference_mode()
def transcribe(path):
    inputs = processor(soundfile.read(path, dtype="float32")[0], sampling_rate=16000, return_tensors="pt")
    return processor.batch_decode(model(**inputs).logits.argmax(-1))[0]
"""
LOOP = """
for line in sys.stdin:
    start = time.process_time()
    text = transcribe(line.strip())
    print(time.process_time() - start, text, flush=True)
"""


def start(program: str, model: str, source: Path | None = None) -> subprocess.Popen[str]:
    environment = os.environ | {"OMP_NUM_THREADS": "1"} | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-c", f"import sys, time\n{program}{LOOP}", model]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def transcribe(system: subprocess.Popen[str], path: str) -> tuple[float, str]:
    """Return the CPU seconds that the system takes for a file, and its text."""
    print(path, file=system.stdin, flush=True)
    seconds, _, text = system.stdout.readline().partition(" ")
    return float(seconds), text


def rows(name: str, conditions: dict[str, list[str]], baseline: Path | None) -> list[list[object]]:
    programs = {"this": (K2GARB, None), "transformers": (TRANSFORMERS, None)}
    programs |= {"baseline": (K2GARB, baseline)} if baseline else {}
    found = []
    with ExitStack() as stack:
        systems = {key: stack.enter_context(start(code, MODELS[name], path)) for key, (code, path) in programs.items()}
        for condition, files in conditions.items():
            turns = [
                {key: min(transcribe(system, file) for _ in range(2)) for key, system in systems.items()}
                for file in files
            ]
            times = {key: sum(turn[key][0] for turn in turns) for key in systems}
            seconds = sum(soundfile.info(file).duration for file in files)
            for key, time in times.items():
                same = "" if key != "baseline" else sum(turn[key][1] == turn["this"][1] for turn in turns)
                found.append([name, condition, key, f"{seconds / time:.1f}", f"{time / times['this']:.2f}", same])
    return found


@click.command(help=__doc__)
@click.argument("work", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--baseline", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "models", multiple=True, type=click.Choice(list(MODELS)), default=list(MODELS))
@click.option("--count", default=16, help="Orders of each kind.")
def main(work: Path, baseline: Path | None, models: tuple[str, ...], count: int) -> None:
    conditions = {
        name: [
            cut["recording"]["sources"][0]["source"]
            for cut in islice(read_manifest(work / f"data/{name}.jsonl.gz"), count)
        ]
        for name in ("clean", "kitchen6")
    }
    print_section(
        "From files to results",
        f"{count} coffee orders, one at a time, with the faster of two runs of each. The peer is the same model in "
        "float32 through transformers, with greedy decoding.",
        ["model", "audio", "system", "x real time", "time / this version's", "orders with the same words"],
        [row for name in models for row in rows(name, conditions, baseline)],
    )


if __name__ == "__main__":
    main()
