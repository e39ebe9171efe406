"""Streams of audio. The model hears tones, and its time is counted, not measured."""

import numpy as np
import pytest

from k2garb import Recognizer
from tests.acoustic.tiny import GRAMMAR
from tests.live.tones import RATE, ToneModel, chunks, noise, say

ORDER = "can i have a medium coffee with sugar"  # Three seconds.
SLOTS = {"size": "medium", "drink": "coffee", "extra": "sugar"}
REAL_TIME_FACTOR = 0.15
BACKGROUNDS = {"none": {"level": 0}, "steady": {}, "clatter": {"clatter": True}}


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer.from_grammar(GRAMMAR, ToneModel())


def mixed(samples, background, seed=0):
    return samples + noise(len(samples) / RATE, **BACKGROUNDS[background], seed=seed)


def finals(recognizer, data, size=1600, **options):
    return list(recognizer.stream(partials=False, **options).run(chunks(data, size)))


def delivered(recognizer, samples):
    """Return each final result with when it would come, and how far behind the stream ever is."""
    stream, heard, clock, behind, results = recognizer.stream(), recognizer.model.heard, 0.0, 0.0, []
    for chunk in chunks(samples, 320):
        heard.clear()
        new = stream.feed(chunk)
        clock = max(clock, stream.time) + REAL_TIME_FACTOR * sum(heard)
        behind = max(behind, clock - stream.time)
        results += [(result, clock) for result in new if not result.partial]
    return results, behind


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_the_result_is_ready_when_the_pause_ends(recognizer, background):
    delays = []
    for seed, before in enumerate(np.arange(2, 3, 0.12)):
        ((result, clock),), _ = delivered(recognizer, mixed(say(before, ORDER, 3), background, seed))
        assert (result.slots, result.words[0].start) == (SLOTS, pytest.approx(before, abs=0.03))
        delays.append(clock - (before + len(ORDER) * 0.08 + 1.2))
    # Clatter hides where the speech stops, so the model may hear the turn late, or twice.
    assert -0.03 < min(delays) < 0.2
    assert max(delays) < (1.0 if background == "clatter" else 0.2)


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_turns_do_not_depend_on_the_chunks(recognizer, background):
    samples = mixed(say("stop", 1.0, "a large", 1.0, "tea", 1.5, "how are you", 4, "erase this"), background)
    results = finals(recognizer, samples)
    assert [(result.transcript, result.ended_by) for result in results] == [
        ("stop", "complete"),
        ("a large tea", "pause"),
        ("how are you", "pause"),
        ("erase this", "end"),
    ]
    assert results == finals(recognizer, samples, 77) == finals(recognizer, samples, len(samples))


def test_a_word_that_starts_as_the_pause_ends_is_not_lost(recognizer):
    for pause in np.arange(1.0, 1.5, 0.04):
        results = finals(recognizer, mixed(say(1, "a tea", pause, "erase this", 2), "clatter"))
        assert "".join(result.greedy for result in results).replace(" ", "") == "ateaerasethis"


def test_partial_results_grow(recognizer):
    *partials, final = recognizer.stream().run(chunks(say(1, ORDER, 2), 1600))
    assert len(partials) >= 2
    assert all(result.partial and final.transcript.startswith(result.transcript[:8]) for result in partials)


def test_steady_noise_is_no_input_and_spares_the_model(recognizer):
    recognizer.model.heard.clear()
    assert [result.ended_by for result in finals(recognizer, noise(35))] == ["no_input"] * 3
    assert sum(recognizer.model.heard) < 3


@pytest.mark.parametrize("talk", [[], ["word " * 8, 0.4], ["word " * 40, 0.1]])
def test_endless_noise_or_talk_gives_results_and_never_falls_behind(recognizer, talk):
    samples = mixed(np.resize(say(0.5, *talk), 70 * RATE), "clatter")
    results, behind = delivered(recognizer, samples)
    assert len(results) >= 2
    assert {result.ended_by for result, _ in results} == {"longest" if talk else "no_input"}
    assert behind < (6 if talk else 0.5)  # Hearing a turn of 30 s takes 4.5.


def test_a_soft_voice_after_a_loud_one_is_heard(recognizer):
    samples = np.concatenate([4 * say(1, "a tea", 0.7), say("with milk", 2) / 50])
    assert [result.text for result in finals(recognizer, samples)] == ["a tea with milk"]


def pcm(samples):
    return (samples * 32767).astype("<i2")


@pytest.mark.parametrize(
    ("rate", "change", "options"),
    [
        (RATE, lambda x: np.clip(50 * x, -1, 1), {}),
        (RATE, lambda x: x / 500, {}),
        (RATE, pcm, {}),
        (RATE, lambda x: np.stack([0 * x, x], axis=1), {}),
        (RATE, lambda x: pcm(np.stack([x, 0 * x], axis=1)).tobytes(), {"channels": 2}),
        (8000, lambda x: x, {}),
        (44100, lambda x: x, {}),
    ],
    ids=["clipped", "quiet", "integers", "dead channel", "stereo bytes", "8 kHz", "44.1 kHz"],
)
def test_audio_as_it_comes(recognizer, rate, change, options):
    data = change(say(1, ORDER, 2, rate=rate))
    (result,) = finals(recognizer, data, 1001, sampling_rate=rate, **options)
    # The resampler rings before the first tone, and the toy model is sure of a further letter there.
    assert ((result.candidate or result).slots, result.start) == (SLOTS, pytest.approx(1, abs=0.07))
    assert result.status == "accepted" or rate == 8000


@pytest.mark.parametrize("size", [0, 1, 100, 700])
def test_next_to_no_audio_is_no_speech(recognizer, size):
    assert [result.status for result in finals(recognizer, noise(1)[:size])] == ["no_speech"]


@pytest.mark.parametrize("background", ["none", "steady"])
def test_without_scans_a_turn_costs_one_pass(recognizer, background):
    stream = recognizer.stream(scans=False)
    stream.feed(mixed(say(2), background))
    recognizer.model.heard.clear()
    *partials, result = stream.run(chunks(mixed(say(ORDER, 0.7), background, seed=1), 1000))
    assert (result.slots, len(recognizer.model.heard)) == (SLOTS, 1)
    assert [each.transcript for each in partials] == [ORDER]


def test_without_scans_endless_noise_holds_up_a_result_only_so_long(recognizer):
    stream = recognizer.stream(scans=False, partials=False, no_input=None)
    (result,) = stream.feed(mixed(say(2, ORDER, 10), "clatter"))
    assert result.slots == SLOTS


def test_a_turn_ends_on_request_and_the_stream_goes_on(recognizer):
    stream = recognizer.stream(partials=False)
    for _ in range(2):
        assert not stream.feed(say(0.5, ORDER)) and stream.in_turn
        (result,) = stream.end_turn()
        assert (result.slots, result.ended_by) == (SLOTS, "end")
        assert result.end == pytest.approx(stream.time, abs=0.05)
    assert [result.status for result in stream.end_turn()] == ["no_speech"]
    assert not stream.feed(say(2)) and not stream.in_turn
