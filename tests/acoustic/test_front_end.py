from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from k2garb.acoustic import AcousticModel, load_model
from k2garb.acoustic.frontend.denoise import denoised
from k2garb.acoustic.frontend.shift_average import joined, shift_averaged
from k2garb.acoustic.frontend.vad import VoiceDetector
from k2garb.acoustic.frontend.wrapper import through_front_end
from k2garb.acoustic.int8 import in_int8
from k2garb.acoustic.precision import speed_up
from tests.builders import character_model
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
    given = []
    output = through_front_end(lambda x: given.append(x) or loudness(x), samples, MODEL, spectral)
    return given[0], output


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


@pytest.mark.parametrize(("spectral", "may_look_again", "looks"), [(True, True, 2), (True, False, 1), (False, True, 1)])
def test_who_gets_a_second_look_in_noise(spectral, may_look_again, looks):
    given = []

    def run(samples):
        given.append(samples)
        return look(len(samples) // HOP, (20, 3, 4.0))

    through_front_end(run, in_clatter(np.pad(ORDER, RATE), 0.03), MODEL, spectral, may_look_again)
    assert len(given) == looks


def look(frames, *spikes):
    """Log-probs of blank, but for each ``(frame, token, logit)``."""
    logits = torch.zeros(frames, len(MODEL.tokens))
    logits[:, 0] = 20
    for frame, token, logit in spikes:
        logits[frame, 0], logits[frame, token] = 0, logit
    return logits.log_softmax(-1)


@pytest.mark.parametrize(("sureness", "looks"), [(12.0, 1), (4.5, 2)])
def test_an_unsure_network_gets_a_second_look_half_a_frame_later(sureness, looks):
    samples, given = sound((1, 0.05)), []

    def run(samples):
        given.append(samples)
        return look(50, (20, 3, sureness), (20, 4, 1 if len(given) == 1 else 12))

    output = shift_averaged(run, samples, MODEL)
    assert len(given) == looks and np.array_equal(given[-1][:100], samples[(looks - 1) * HOP // 2 :][:100])
    assert output.exp().sum(-1) == pytest.approx(1, abs=1e-5) and output[20].argmax() == 2 + looks


@pytest.mark.parametrize("lag", [-2, -1, 0, 1, 2])
def test_two_looks_agree_on_tokens_in_different_frames(lag):
    spikes = [(5, 3, 9.0), (6, 4, 9.0), (12, 3, 9.0), (20, 5, 9.0)]
    first, second = look(30, *spikes), look(30, *((frame + lag, *rest) for frame, *rest in spikes))
    assert joined(first.numpy(), second.numpy(), 0) == pytest.approx(first.numpy(), abs=1e-5)


def test_a_word_that_one_look_dropped_is_left_in_doubt():
    output = torch.from_numpy(joined(look(9).numpy(), look(9, (4, 3, 20.0)).numpy(), 0)).softmax(-1)
    assert output[:, 3].max() == pytest.approx(0.5, abs=0.01)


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


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_a_faster_parakeet_agrees_with_float32(monkeypatch, has_bfloat16):
    from transformers import ParakeetCTCConfig, ParakeetForCTC

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "subsampling_conv_channels": 8}
    config = ParakeetCTCConfig(
        vocab_size=9,
        pad_token_id=8,
        encoder_config={"num_hidden_layers": 2, "initializer_range": 0.15, **sizes},
        initializer_range=0.15,
    )
    network, features = ParakeetForCTC(config).float().eval(), torch.randn(1, 80, 80)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)
    with torch.no_grad():
        exact = network(features).logits
        fast = speed_up(network)
        error = (fast(features.to(fast.dtype)).logits - exact).norm() / exact.norm()
    assert error < 0.05 and (error > 0 or torch.backends.quantized.engine != "x86")


@pytest.mark.skipif(torch.backends.quantized.engine != "x86", reason="needs an x86 CPU")
def test_one_large_frame_costs_the_others_no_precision_in_int8():
    torch.manual_seed(0)
    network, frames = torch.nn.Module(), torch.randn(1, 20, 64)
    network.encoder = torch.nn.ModuleDict({"layers": torch.nn.Sequential(torch.nn.Linear(64, 32))})
    frames[0, 0] *= 1000
    with torch.no_grad():
        exact = network.encoder.layers(frames)
        errors = (in_int8(network).encoder.layers(frames) - exact).norm(dim=-1) / exact.norm(dim=-1)
    assert 0 < errors.max() < 0.03
