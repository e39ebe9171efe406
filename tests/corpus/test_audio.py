import numpy as np
import pytest
import soundfile

from k2garb import K2garbError
from k2garb.audio.samples import array_samples, file_recording
from k2garb.inputs.inputs import as_input


def tone(rate, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(rate * seconds)) / rate)


def samples_of(path):
    return as_input(path, 0).samples(16000)


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8000, 1), ("a.WAV", 44100, 2), ("a.flac", 48000, 6), ("a.ogg", 22050, 2), ("a.mp3", 44100, 1)],
)
def test_any_format_rate_and_channel_count_gives_the_same_sound(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate)
    samples = samples_of(tmp_path / name)
    assert samples.shape == (16000,)
    assert np.abs(samples - tone(16000))[2000:-2000].max() < 0.05


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff"])
def test_a_truncated_file_is_an_error(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, 80000), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(K2garbError, match=f"a.{suffix}: "):
        samples_of(path)


def test_a_streamed_wav_with_no_length_is_whole(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, tone(16000), 16000)
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert len(samples_of(path)) == 16000


def test_a_file_with_no_samples_is_empty_and_one_with_no_header_is_an_error(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(0), 16000)
    assert len(samples_of(tmp_path / "a.wav")) == 0
    (tmp_path / "b.wav").write_text("hello")
    with pytest.raises(K2garbError, match="Cannot read this as audio"):
        samples_of(tmp_path / "b.wav")


def test_arrays_may_be_pcm_with_channels_on_either_axis():
    stereo = np.tile((tone(16000) * 32767).astype(np.int16), (2, 1))
    for form in (stereo, stereo.T):
        np.testing.assert_allclose(array_samples(form, 16000, 16000), tone(16000), atol=1e-3)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg"])
def test_a_files_recording_is_the_one_that_lhotse_makes(tmp_path, suffix):
    from lhotse import Recording

    path = tmp_path / f"two.channels.{suffix}"
    soundfile.write(path, np.zeros((1234, 2)), 8000)
    assert file_recording(path) == Recording.from_file(path).to_dict()
