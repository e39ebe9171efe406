"""Voice a script of turns with Piper, and write a table of the synthetic speech. egs/scout uses this too.

Needs ``pip install piper-tts onnx``. A speaker is one of two voices, with a pitch and a tempo of their own.
"""

import json
import random
from itertools import chain
from pathlib import Path

import click
import numpy as np
import onnx
import onnxruntime
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperConfig, PiperVoice, SynthesisConfig
from piper_tts.patch_voice_with_alignment import add_alignment_output

from k2garb.audio.samples import array_samples
from k2garb.manifests.jsonl import Entry, read_manifest, write_manifest

VOICES = ("ljspeech", "john")
RATE = 16000
NOISE = 0.002  # About 30 dB under the speech.
MARGIN = 0.2
SILENT_TURN = 1.2
TAP = 0.12


def load_voice(name: str) -> PiperVoice:
    """Load a voice that reports its phones' lengths, and keeps to one thread."""
    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", file + ".json")).read_text())
    model = onnx.load(hf_hub_download("rhasspy/piper-voices", file))
    add_alignment_output(model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return PiperVoice(config=PiperConfig.from_dict(config), session=session)


def phrase(voice: PiperVoice, words: list[str], pitch: float, tempo: float) -> tuple[np.ndarray, list[float]]:
    """Return the samples of words said in one breath, and when each word starts."""
    config = SynthesisConfig(length_scale=pitch / tempo, noise_scale=0, noise_w_scale=0, volume=0.5)
    (said,) = voice.synthesize(" ".join(word.strip(".?") for word in words) + ".", config, include_alignments=True)
    rate = 50 * round(voice.config.sample_rate * pitch / 50)  # Playing faster raises the pitch.
    ends = np.cumsum([phone.num_samples for phone in said.phoneme_alignments]) / rate
    breaks = [ends[0], *(end for end, phone in zip(ends, said.phoneme_alignments, strict=True) if phone.phoneme == " ")]
    # eSpeak joins some words and splits others, so count its words in what comes before each of ours.
    before = ("".join(chain(*voice.phonemize(" ".join(words[:index])))).split() for index in range(len(words)))
    starts = [float(breaks[min(len(each), len(breaks) - 1)]) for each in before]
    return array_samples(said.audio_float_array, rate, RATE), starts


def speak(turn: Entry, voice: PiperVoice) -> tuple[np.ndarray, list[float]]:
    """Return a turn's samples, and when each word starts. ``[pause]`` is a pause."""
    person, chance = random.Random(turn["speaker"]), random.Random(turn["id"])
    pitch, tempo = person.uniform(0.88, 1.12), person.uniform(0.9, 1.2) * chance.uniform(0.93, 1.07)
    samples, starts = np.zeros(round(MARGIN * RATE)), []
    for words in filter(None, (part.split() for part in turn["text"].split("[pause]"))):
        samples = np.pad(samples, (0, round(chance.uniform(0.2, 0.6) * RATE) if starts else 0))
        said, times = phrase(voice, words, pitch, tempo)
        starts += [len(samples) / RATE + time for time in times]
        samples = np.concatenate([samples, said])
    samples = np.pad(samples, (0, round((MARGIN if starts else SILENT_TURN - MARGIN) * RATE)))
    return samples + np.random.default_rng(chance.getrandbits(32)).normal(0, NOISE, len(samples)), starts


def timed(gesture: Entry, starts: list[float]) -> Entry:
    """Put a pen event early in the word that it goes with, if there is one."""
    word = gesture.pop("word", None)
    start, length = (MARGIN, SILENT_TURN - 2 * MARGIN) if word is None else (starts[word] + 0.05, TAP)
    return {**gesture, "start": round(start, 2), "end": round(start + length, 2)}


@click.command()
@click.argument("script", type=Path)
@click.argument("table", type=Path)
def main(script: Path, table: Path) -> None:
    """Write TABLE for `k2garb corpus prepare` and, beside it, audio/ID.flac for each turn of SCRIPT."""
    turns = list(read_manifest(script))
    voices = list(map(load_voice, VOICES))
    speakers = sorted({turn["speaker"] for turn in turns})
    (table.parent / "audio").mkdir(parents=True, exist_ok=True)
    for turn in turns:
        samples, starts = speak(turn, voices[speakers.index(turn["speaker"]) % len(voices)])
        gestures = [timed(gesture, starts) for gesture in turn.get("gestures", ())]
        turn.update(audio=f"audio/{turn['id']}.flac", gestures=gestures, speech="synthetic")
        soundfile.write(table.parent / turn["audio"], samples, RATE)
    write_manifest(table, turns)


if __name__ == "__main__":
    main()
