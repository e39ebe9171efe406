"""Streams of synthetic speech in clatter, for a real model whose front end listens for voices."""

import numpy as np
import pytest
from scipy.signal import resample_poly

from k2garb import Recognizer
from k2garb.acoustic import load_model
from k2garb.acoustic.frontend.vad import VoiceDetector
from k2garb.acoustic.huggingface import HuggingFaceModel
from tests.acoustic.test_front_end import ORDER, WAV2VEC2
from tests.acoustic.tiny import GRAMMAR
from tests.live.tones import RATE, chunks, noise


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer.from_grammar(GRAMMAR, load_model(WAV2VEC2, "cpu"))


@pytest.fixture
def heard(monkeypatch):
    """The length in seconds of each input that the model gets."""
    lengths, run = [], HuggingFaceModel.forward_batch

    def counted(model, utterances):
        lengths.extend(len(samples) / RATE for samples in utterances)
        return run(model, utterances)

    monkeypatch.setattr(HuggingFaceModel, "forward_batch", counted)
    return lengths


@pytest.mark.parametrize(("rate", "offset"), [(8000, 0), (RATE, 0), (RATE, 30), (44100, 0)])
def test_clatter_leaves_no_work_for_the_end_of_the_pause(recognizer, heard, rate, offset):
    speech = np.pad(ORDER, 2 * RATE)
    samples = resample_poly(speech + noise(len(speech) / RATE, 0.02, clatter=True), rate, RATE)
    samples = (samples + offset) / (1 + offset)  # A cheap microphone adds a constant.
    stream, results, last_work = recognizer.stream(sampling_rate=rate, partials=False), [], 0
    for chunk in chunks(samples, rate // 50):
        heard.clear()
        results += stream.feed(chunk)
        last_work = stream.time if heard else last_work
        if results and results[-1].end > 2:  # The model may first take some clatter for a word.
            break
    *earlier, result = results
    assert not any(each.commands for each in earlier)
    assert (result.candidate or result).slots == {"size": "large", "drink": "coffee", "extra": "milk"}
    assert last_work < result.end + 0.7


def test_endless_clatter_spares_the_model(recognizer, heard):
    results = recognizer.stream().run(chunks(noise(25, clatter=True), 1600))
    assert [result.ended_by for result in results] == ["no_input"] * 2
    assert sum(heard) < 5


def test_the_voice_detector_gets_each_sample_once(recognizer, monkeypatch):
    given, detect = [], VoiceDetector.__call__
    monkeypatch.setattr(VoiceDetector, "__call__", lambda self, x, peak: given.append(len(x)) or detect(self, x, peak))
    samples = np.pad(ORDER, (0, RATE)) + noise(len(ORDER) / RATE + 1, 0.02)
    (result,) = recognizer.stream(partials=False).run([samples])
    assert result.greedy.endswith("with milk") and sum(given) == pytest.approx(len(samples), abs=640)


def test_without_scans_only_a_voice_costs_a_pass(recognizer, heard):
    assert not recognizer.stream(scans=False).feed(noise(2, 0.001)) and not heard
    stream = recognizer.stream(scans=False, partials=False)
    (result,) = stream.feed(np.pad(ORDER, (0, 2 * RATE)) + noise(2 + len(ORDER) / RATE, 0.001))
    assert (result.intent, len(heard)) == ("order", 1)
