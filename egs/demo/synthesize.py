"""Make the synthetic clips of the demo and the tests, with Piper's public-domain LJ Speech voice.

Needs ``pip install piper-tts``.
"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice, SynthesisConfig

from k2garb.audio.samples import array_samples

ROOT = Path(__file__).resolve().parents[2]
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 16000
CLIPS = {
    "egs/demo/clips/order": "Can I get a large coffee with milk?",
    "egs/demo/clips/side_talk": "Well, let me see. I would like a small hot chocolate. Where did I leave my keys?",
    "egs/demo/clips/off_topic": "The train to the coast leaves early in the morning.",
    "tests/data/erase": "Erase this.",
    "tests/data/dont_erase": "Don't erase this.",
    "tests/data/do_not_stop": "Please do not stop.",
    "tests/data/small_latte": "A small latte.",
    "tests/data/repair": "A large, no, small latte.",
    "tests/data/late_repair": "Can I get a large coffee, sorry, small.",
    "tests/data/without": "Can I get a coffee without sugar?",
    "tests/data/hesitation": "Can I have a, um, let me think, large coffee?",
    "tests/data/two_commands": "Erase this. Can I get a small tea?",
    "tests/data/stop_in_passing": "We waited at the bus stop for most of the afternoon.",
}


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", VOICE + ".json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    pause = np.zeros(round(0.3 * voice.config.sample_rate), np.float32)
    for name, text in CLIPS.items():
        sentences = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
        samples = np.concatenate([pause, *(part for s in sentences for part in (s.audio_float_array, pause))])
        path = ROOT / f"{name}.flac"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, 0.5 * array_samples(samples, voice.config.sample_rate, RATE), RATE)


if __name__ == "__main__":
    main()
