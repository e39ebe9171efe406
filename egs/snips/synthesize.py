"""Voice requests with Piper, in two voices by turns. Needs ``pip install piper-tts``."""

import wave
from pathlib import Path

import click
from huggingface_hub import hf_hub_download
from measures import read_requests
from piper_tts import PiperVoice, SynthesisConfig

VOICES = ("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "en/en_US/john/medium/en_US-john-medium.onnx")


@click.command()
@click.argument("requests", type=Path)
@click.argument("out", type=Path)
@click.option("--every", default=7, help="Voice one request in this many.")
def main(requests: Path, out: Path, every: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(VOICES):
        hf_hub_download("rhasspy/piper-voices", name + ".json")
        voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", name))
        for request in read_requests(requests)[::every][number :: len(VOICES)]:
            with wave.open(str(out / f"{request['id']}.wav"), "wb") as file:
                voice.synthesize_wav(request["text"], file, SynthesisConfig(noise_scale=0, noise_w_scale=0))


if __name__ == "__main__":
    main()
