"""Make docs/plots/report.png: the HTML report on the demo's and the tests' synthetic clips, clean and in white noise.

Usage: screenshot.py WORK. It needs Chromium, and leaves the page in WORK/report.html.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

from k2garb import Recognizer
from k2garb.audio.files import labelled_cut
from k2garb.manifests.jsonl import write_manifest
from k2garb.scoring import score
from k2garb.scoring.page import to_html

ROOT = Path(__file__).resolve().parents[2]
MODEL = "facebook/wav2vec2-base-960h"
SNRS = (40, 12, 6, 3)
CLIPS = {
    "order": ("can i get a large coffee with milk", "order", {"size": "large", "drink": "coffee", "extra": "milk"}),
    "side_talk": (
        "well let me see i would like a small hot chocolate where did i leave my keys",
        "order",
        {"size": "small", "drink": "hot chocolate"},
    ),
    "small_latte": ("a small latte", "order", {"size": "small", "drink": "latte"}),
    "hesitation": ("can i have a um let me think large coffee", "order", {"size": "large", "drink": "coffee"}),
    "erase": ("erase this", "erase", {}),
    "off_topic": ("the train to the coast leaves early in the morning", None, {}),
    "dont_erase": ("don't erase this", None, {}),
    "do_not_stop": ("please do not stop", None, {}),
}
CHROMIUM = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --window-size=1200,780"
)


def noisy_cuts(work: Path) -> Iterator:
    rng = np.random.default_rng(0)
    sources = {path.stem: path for folder in ("egs/demo/clips", "tests/data") for path in (ROOT / folder).iterdir()}
    for name, (text, intent, slots) in CLIPS.items():
        samples, rate = soundfile.read(sources[name])
        for snr in SNRS:
            path = work / f"{name}-{snr}dB.flac"
            soundfile.write(path, samples + rng.normal(0, samples.std() / 10 ** (snr / 20), len(samples)), rate)
            yield labelled_cut(path, text, "synthetic", intent=intent, slots=slots, snr=snr)


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    cuts = list(noisy_cuts(work))
    results = Recognizer.from_grammar(ROOT / "egs/demo/cafe.jsgf", MODEL).recognize(cuts)
    references, hypotheses = work / "synthetic_cuts.jsonl", work / "results.jsonl"
    write_manifest(references, (cut.to_dict() for cut in cuts))
    write_manifest(hypotheses, (result.to_dict() for result in results))
    (work / "report.html").write_text(to_html(score(references, hypotheses)), "utf-8")
    photograph(work)


def photograph(work: Path) -> None:
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    options = [f"--user-data-dir={work / 'profile'}", f"--screenshot={work / 'report.png'}", *as_root]
    subprocess.run([*CHROMIUM.split(), *options, (work / "report.html").as_uri()], check=True, capture_output=True)
    Image.open(work / "report.png").convert("RGB").quantize(128).save(ROOT / "docs/plots/report.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
