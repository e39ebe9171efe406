"""Voice one part's sentences with Piper, and write a cut manifest. Needs ``pip install piper-tts``.

Each sentence is said by two voices, and the conditions rotate.
"""

import zlib
from functools import cache
from pathlib import Path

import click
import numpy as np
import onnxruntime
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice, SynthesisConfig
from scipy.signal import resample_poly
from sentences import read_sentences

from k2garb.audio.files import labelled_cut
from k2garb.corpus.recipes.conditions import with_noise
from k2garb.jit import available_cores
from k2garb.manifests.jsonl import write_manifest

VOICES = {
    "lj": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
CONDITIONS = ("clean", "noisy", "telephone")
RATE, SNR = 16000, 15
MARGIN, PAUSE = 0.3, 0.8
CORI_EVERY = 10  # This voice is ten times as slow to run.


@cache
def load_voice(name: str) -> PiperVoice:
    hf_hub_download("rhasspy/piper-voices", VOICES[name] + ".json")
    path, options = hf_hub_download("rhasspy/piper-voices", VOICES[name]), onnxruntime.SessionOptions()
    options.intra_op_num_threads = available_cores()
    voice = PiperVoice.load(path)
    voice.session = onnxruntime.InferenceSession(path, options)
    return voice


def speak(text: str, voice: PiperVoice, speed: float) -> np.ndarray:
    config, rate = SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1 / speed), voice.config.sample_rate
    pieces = [np.zeros(round(MARGIN * rate))]
    for phrase in text.split("..."):
        pieces += [chunk.audio_float_array for chunk in voice.synthesize(phrase.strip(), config)]
        pieces.append(np.zeros(round(PAUSE * rate)))
    return 0.5 * resample_poly(np.concatenate([*pieces[:-1], pieces[0]]), RATE, rate)


@click.command()
@click.argument("part", type=click.Choice(["fit", "dev", "report"]))
@click.option("--noise", type=Path, required=True, help="A long noise, such as the coffee corpus's kitchen.")
@click.option("--work", type=Path, default=Path(__file__).parent)
def main(part: str, noise: Path, work: Path) -> None:
    folder, noise_cut, cuts = work / "data" / part, labelled_cut(noise), []
    folder.mkdir(parents=True, exist_ok=True)
    for index, sentence in enumerate(read_sentences(part)):
        second = "cori" if part != "fit" and index % CORI_EVERY == 0 else "john"
        for turn, voice in enumerate(("lj", second)):
            condition = CONDITIONS[(index + turn) % len(CONDITIONS)]
            speed = np.random.default_rng([turn, zlib.crc32(sentence.id.encode())]).uniform(0.9, 1.1)
            samples, path = speak(sentence.said, load_voice(voice), speed), folder / f"{sentence.id}-{voice}.wav"
            if condition == "telephone":
                soundfile.write(path, resample_poly(samples, 1, 2), RATE // 2, "ULAW")
            else:
                soundfile.write(path, samples, RATE)
            cut = labelled_cut(path, sentence=sentence.id, voice=voice, condition=condition)
            cuts += with_noise([cut], noise_cut, SNR, folder) if condition == "noisy" else [cut]
    write_manifest(work / "data" / f"{part}.jsonl.gz", (cut.to_dict() for cut in cuts))


if __name__ == "__main__":
    main()
