import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from scipy.ndimage import uniform_filter
from scipy.signal import istft, stft

from k2garb.acoustic import AcousticModel, CallableModel, load_model
from k2garb.acoustic.frontend.ctc_frames import restored
from k2garb.acoustic.frontend.denoise import denoised
from k2garb.acoustic.frontend.prepared import Window
from k2garb.acoustic.frontend.steps import FrontEnd
from k2garb.acoustic.frontend.vad import VoiceDetector
from k2garb.audio.samples import array_samples
from tests.builders import character_model, log_softmax
from tests.live.tones import chunks, noise

RATE, HOP = 16000, 320
MODEL = character_model()
WAV2VEC2 = "facebook/wav2vec2-base-960h"
ORDER = soundfile.read(Path(__file__).parents[2] / "egs/demo/clips/order.flac", dtype="float32")[0]


def sound(*parts):
    """Noise, from ``(seconds, level)`` pairs."""
    rng = np.random.default_rng(0)
    return np.concatenate([rng.normal(0, level, round(s * RATE)) for s, level in parts]).astype(np.float32)


def loudness(samples):
    """Log-probs with token 3 in the frames that are above the tests' noise floor, and otherwise blank."""
    loud = samples[: len(samples) // HOP * HOP].reshape(-1, HOP).std(axis=1) > 2e-3
    return torch.log_softmax(20.0 * torch.eye(len(MODEL.tokens))[3 * loud], -1)


def prepared(samples, spectral=True):
    front_end = FrontEnd(0.02, RATE, len(MODEL.tokens), 0, reads_spectra=spectral)
    prepared = front_end.before(samples)
    return prepared.pieces[0], front_end.after(prepared, [loudness(piece) for piece in prepared.pieces])


def test_pauses_are_not_heard_and_times_stay():
    samples = sound((2, 1e-3), (1, 0.2), (3, 1e-3), (0.5, 0.2), (2, 1e-3))
    heard, output = prepared(samples)
    assert np.array_equal(prepared(samples, spectral=False)[0], samples)
    assert 2.7 < len(heard) / RATE < 3.1
    assert output.argmax(-1).tolist() == loudness(samples).argmax(-1).tolist()


def test_faint_speech_beside_a_bang_is_heard():
    samples = sound((0.1, 0.9), (2, 1e-3), (1, 4e-3), (2, 1e-3))
    assert prepared(samples)[1].argmax(-1).tolist() == loudness(samples).argmax(-1).tolist()


@pytest.mark.parametrize("spectral", [False, True])
def test_noise_without_a_voice_is_heard_whole(spectral):
    samples = sound((2, 0.05), (1, 0.2), (2, 0.05))
    heard, output = prepared(samples, spectral)
    assert np.array_equal(heard, samples) and torch.equal(output, loudness(samples))


def in_clatter(speech, level=0.01):
    return speech + noise(len(speech) / RATE, level, clatter=True)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.003, 0), (0.02, 0.3)])
@pytest.mark.parametrize("spectral", [False, True])
def test_in_noise_only_voices_are_heard_and_a_soft_one_too(spectral, gain, offset):
    speech = np.concatenate([np.pad(ORDER, 3 * RATE), ORDER / 4, np.zeros(3 * RATE, np.float32)])
    heard, output = prepared(gain * in_clatter(speech, 0.03) + offset, spectral)
    assert len(heard) < 2 * len(ORDER) + 2 * RATE
    spoken = speech[: len(output) * HOP].reshape(-1, HOP).std(axis=1) > 0.01
    assert (output[spoken, 3] > -30).all()


def test_the_voice_detector_agrees_with_its_library_in_any_chunks():
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)
    samples = in_clatter(np.pad(ORDER, RATE))
    expected = silero_vad.load_silero_vad(sequence=True).audio_forward(samples)[: len(samples) // 512]
    assert expected.min() < 0.1 and expected.max() > 0.9
    for size in (len(samples), 640, 77):
        detector = VoiceDetector()
        found = np.concatenate([detector(chunk, peak=0.5) for chunk in chunks(samples, size)])
        assert found == pytest.approx(expected, abs=1e-4)


def spikes(frames, *tokens):
    """Log-probs of blank, but for each ``(frame, token)``."""
    columns = np.zeros(frames, int)
    for frame, token in tokens:
        columns[frame] = token
    return log_softmax(20 * np.eye(len(MODEL.tokens))[columns])


@pytest.mark.parametrize("spectral", [False, True])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (0.1, 0.5), (0.5, 0.06)])
def test_a_tightly_cut_word_gets_margins_and_keeps_its_times(spectral, before, after):
    samples = sound((before, 1e-4), (0.2, 0.2), (0.1, 1e-4), (0.2, 0.2), (after, 1e-4))
    given, output = prepared(samples, spectral)
    assert len(given) == len(samples) + 2 * 5120 and not given[:5120].any() and not given[-5120:].any()
    assert output.argmax(-1).tolist() == loudness(samples).argmax(-1).tolist()


@pytest.mark.parametrize("parts", [[(0.25, 1e-4), (0.5, 0.2), (0.25, 1e-4)], [(2, 0.2), (0.5, 1e-4), (2, 0.2)]])
def test_a_word_between_silences_or_a_long_utterance_gets_no_margins(parts):
    samples = sound(*parts)
    assert np.array_equal(prepared(samples)[0], samples)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([(3, 7), (5, 8)], [0, 7, 0, 8, 0]),
        ([(0, 7), (8, 8)], [7, 0, 0, 0, 8]),
        ([(5, 8), (7, 8)], [0, 0, 8, 0, 8]),
        ([(frame, 3 + frame) for frame in range(1, 7)], [4, 5, 6, 7, 8, 9]),
    ],
)
def test_a_token_in_the_margin_moves_into_the_recording(tokens, expected):
    assert restored(spikes(9, *tokens), Window(5, padding=(2, 2)), 0).argmax(1).tolist() == expected


def test_the_two_steps_travel_between_processes_and_take_arrays_or_tensors():
    front_end = pickle.loads(pickle.dumps(FrontEnd(0.02, RATE, len(MODEL.tokens), 0)))
    samples = sound(*[(3.3, 0.1), (1.7, 1e-3)] * 10)
    ready = pickle.loads(pickle.dumps(front_end.before(samples)))
    assert len(ready.pieces) == 2
    outputs = [loudness(piece) for piece in ready.pieces]
    joined = front_end.after(ready, [output.numpy() for output in outputs])
    assert np.array_equal(joined, front_end.after(ready, outputs))
    assert joined.argmax(1).tolist() == loudness(samples).argmax(-1).tolist()


@pytest.mark.parametrize("rate", [8000, RATE])
@pytest.mark.parametrize("exact", [False, True])
def test_a_function_gets_the_front_end_if_it_asks(rate, exact):
    given = []

    def network(samples):
        given.append(len(samples) / rate)
        return spikes(len(samples) * 50 // rate)

    samples = array_samples(in_clatter(np.pad(ORDER, 3 * RATE), 0.03), RATE, rate)
    output = CallableModel(network, MODEL.tokens, 0.02, sampling_rate=rate, exact=exact).log_probs(samples)
    assert len(output) == len(samples) * 50 // rate
    assert given[-1] == pytest.approx(len(ORDER) / RATE + (6 if exact else 0), abs=0.7)


@pytest.mark.parametrize("rate", [8000, RATE])
def test_spectral_subtraction_agrees_with_one_made_of_scipys_parts(rate):
    samples, window = in_clatter(ORDER[:20001]), {"nperseg": rate * 32 // 1000, "noverlap": rate * 24 // 1000}
    spectra = stft(samples.astype(float), **window)[2]
    power = uniform_filter(np.abs(spectra) ** 2, (3, 5))
    gain = np.maximum(1 - 1.5 * np.percentile(power, 30, axis=1, keepdims=True) / power, 0.3)
    np.testing.assert_allclose(denoised(samples, rate), istft(spectra * gain, **window)[1][: len(samples)], atol=1e-5)


def test_denoising_lowers_the_noise_and_keeps_the_speech():
    speech = np.pad(ORDER, RATE)
    noisy = speech + sound((len(speech) / RATE, 0.03))
    assert np.var(denoised(noisy, RATE) - speech) < np.var(noisy - speech) / 2


def test_long_audio_in_windows_equals_audio_at_once():
    class Local(AcousticModel):
        def forward(self, samples):
            assert len(samples) <= 40 * RATE
            return loudness(samples).numpy()

    samples = sound(*[(3.3, 0.1), (1.7, 1e-3)] * 21)
    assert np.array_equal(Local(MODEL.tokens, 0.02).log_probs(samples), loudness(samples).numpy())


def test_the_fast_model_hears_what_the_exact_one_does_on_any_number_of_threads():
    samples = np.pad(ORDER, 2 * RATE) + sound((len(ORDER) / RATE + 4, 1e-4))
    fast, threads, outputs = load_model(WAV2VEC2, "cpu"), torch.get_num_threads(), []
    for count in (1, 2):
        torch.set_num_threads(count)
        outputs.append(fast.log_probs(samples))
    torch.set_num_threads(threads)
    exact = load_model(WAV2VEC2, "cpu", exact=True).log_probs(samples)
    assert outputs[0] == pytest.approx(outputs[1], abs=1e-2)
    assert np.mean(outputs[0][: len(exact)].argmax(1) == exact.argmax(1)) > 0.95
