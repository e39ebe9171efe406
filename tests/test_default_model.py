"""The default model, with its real weights, on synthetic speech."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from k2garb import Recognizer
from k2garb.acoustic import load_model

pytestmark = pytest.mark.default_model

ROOT = Path(__file__).parents[1]
CLIPS, DATA = ROOT / "egs/demo/clips", ROOT / "tests/data"
ORDER = {"size": "large", "drink": "coffee", "extra": "milk"}


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def cafe(model):
    return Recognizer.from_grammar(ROOT / "egs/demo/cafe.jsgf", model)


@pytest.mark.parametrize(
    ("clip", "slots"),
    [
        (CLIPS / "order", [ORDER]),
        (CLIPS / "side_talk", [{"size": "small", "drink": "hot chocolate"}]),
        (CLIPS / "off_topic", []),
        (DATA / "repair", [{"size": "small", "drink": "latte"}]),
        (DATA / "dont_erase", []),
        (DATA / "without", []),
    ],
)
def test_clips(cafe, clip, slots):
    assert [command.slots for command in cafe.recognize(clip.with_suffix(".flac")).commands] == slots


def test_an_order_in_noise(cafe):
    samples, _ = soundfile.read(CLIPS / "order.flac", dtype="float32")
    samples = np.pad(samples, 8000)
    assert cafe.recognize(samples + np.random.default_rng(0).normal(0, 0.02, len(samples))).slots == ORDER


@pytest.mark.parametrize(
    "case", ["prefix-opposite", "ty-teen", "extra-digit", "number-modifier", "qualifier-dropped", "timer-part-dropped"]
)
def test_words_that_were_not_said_are_not_acted_on(model, shared, case):
    folder = shared(f"cases/reports/{case}")
    results = Recognizer.from_grammar(next(folder.glob("g.*")), model).recognize(sorted(folder.glob("*-john.wav")))
    assert results and [(result.id, result.status) for result in results if result.status != "rejected"] == []
