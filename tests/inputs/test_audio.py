import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from k2garb import K2garbError
from k2garb.audio.files import file_ids, file_recording, read_audio
from k2garb.audio.fingerprint import audio_change, audio_fingerprint
from k2garb.audio.samples import array_samples
from k2garb.inputs.inputs import as_input, is_audio
from k2garb.inputs.listing import read_inputs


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


class Pipe:
    """A file in which a writer cannot go back to finish the header."""

    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += bytes(data)
        return len(data)


def encode(target, samples, rate, codec, format=None):
    with av.open(target, "w", format) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode()])


def loudness_at_440(samples):
    """Return the tone's amplitude in the middle, whatever delay a codec adds."""
    middle = samples[4000:12000]
    return 2 * abs(np.mean(middle * np.exp(2j * np.pi * 440 * np.arange(len(middle)) / 16000)))


@pytest.mark.parametrize(
    ("name", "codec", "rate", "format"),
    [
        ("a.m4a", "aac", 44100, None),
        ("a.3gp", "aac", 16000, None),
        ("piped.webm", "libopus", 48000, "webm"),
        ("piped.flac", "flac", 16000, "flac"),
        ("piped.wav", "pcm_s16le", 16000, "wav"),
        ("piped.mp3", "libmp3lame", 16000, "mp3"),
    ],
)
def test_what_phones_browsers_and_pipes_write(tmp_path, name, codec, rate, format):
    target = Pipe() if format else str(tmp_path / name)
    encode(target, tone(rate), rate, codec, format)
    if format:
        (tmp_path / name).write_bytes(target.data)
    samples = samples_of(tmp_path / name)
    assert (len(samples), loudness_at_440(samples)) == (pytest.approx(16000, abs=1500), pytest.approx(0.5, abs=0.05))
    assert file_recording(tmp_path / name)["duration"] == pytest.approx(len(samples) / 16000, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "format", "subtype"),
    [("a.sph", "NIST", "ULAW"), ("a.sph", "NIST", "PCM_16"), ("a.wav", "WAV", "GSM610"), ("a.gsm", "RAW", "GSM610")],
)
def test_telephone_formats(tmp_path, name, format, subtype):
    soundfile.write(tmp_path / name, tone(8000), 8000, subtype, format=format)
    assert loudness_at_440(samples_of(tmp_path / name)) == pytest.approx(0.5, abs=0.05)


def test_sphere_compressed_with_shorten(tmp_path):
    def rice(value, bits):
        return "0" * (value >> bits) + "1" + format(value % (1 << bits), f"0{bits}b")

    pcm = np.round(tone(16000, 0.512) * 32767).astype(int)
    # The sample type, channels, block size, predictor order, number of means and bytes to skip.
    bits = "".join(rice(9, 2) + rice(value, 9) for value in (5, 1, 256, 0, 0, 0))
    for block in pcm.reshape(-1, 256).tolist():  # Each has no prediction, and 14 bits of energy.
        bits += rice(0, 2) + rice(14, 3) + "".join(rice(2 * x if x >= 0 else -2 * x - 1, 15) for x in block)
    bits += rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    fields = (
        "sample_count -i 8192,sample_rate -i 16000,channel_count -i 1,sample_n_bytes -i 2,sample_byte_format -s2 01"
    )
    header = "\n".join(["NIST_1A", "   1024", *fields.split(","), "sample_coding -s26 pcm,embedded-shorten-v2.00"])
    data = b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8, "big")
    (tmp_path / "a.sph").write_bytes(f"{header}\nend_head\n".encode().ljust(1024) + data)
    np.testing.assert_array_equal(samples_of(tmp_path / "a.sph") * 32768, pcm)


def test_amr(tmp_path):
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + (b"\x3c" + bytes(31)) * 50)  # Fifty frames of 20 ms.
    assert len(samples_of(tmp_path / "a.amr")) == 16000


@pytest.mark.parametrize("stated", [0, 4000])
def test_a_wav_whose_header_was_never_finished_is_whole(tmp_path, stated):
    path = tmp_path / "a.wav"
    soundfile.write(path, tone(16000), 16000)
    whole, data = samples_of(path), path.read_bytes()
    path.write_bytes(data[:4] + struct.pack("<I", 36 + stated) + data[8:40] + struct.pack("<I", stated) + data[44:])
    np.testing.assert_array_equal(samples_of(path), whole)
    path.write_bytes(data + b"LIST" + struct.pack("<I", 4) + b"INFO")
    np.testing.assert_array_equal(samples_of(path), whole)


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.flac", "flac")])
def test_a_stretch_is_that_of_the_whole_file(tmp_path, name, codec):
    time = np.arange(6 * 48000) / 48000
    encode(str(tmp_path / name), 0.5 * np.sin(2 * np.pi * (20 + time) * time), 48000, codec)
    whole, stretch = read_audio(tmp_path / name)[0], read_audio(tmp_path / name, start=4.0, duration=1.0)[0]
    np.testing.assert_allclose(stretch, whole[4 * 48000 : 5 * 48000], atol=0.1)
    with pytest.raises(K2garbError, match="ends before 7 s"):
        read_audio(tmp_path / name, start=5.0, duration=2.0)


def test_an_inverted_channel_does_not_cancel_the_other(tmp_path):
    stereo = np.stack([tone(16000), -tone(16000)], 1)
    soundfile.write(tmp_path / "a.wav", stereo, 16000)
    for samples in (samples_of(tmp_path / "a.wav"), array_samples(stereo, 16000, 16000)):
        np.testing.assert_allclose(samples, tone(16000), atol=1e-3)


def test_a_playlist_opens_no_other_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(16000), 16000)
    (tmp_path / "b.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(K2garbError, match="Cannot read this as audio"):
        samples_of(tmp_path / "b.wav")


def test_long_audio_takes_little_more_memory_than_its_mono_samples(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((300 * 48000, 2), np.int16), 48000)
    tracemalloc.start()
    size = samples_of(tmp_path / "a.wav").nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 300 * 16000 * 4 and peak < 2 * size


def test_files_and_plain_cuts_need_neither_lhotse_nor_torch(tmp_path):
    soundfile.write(tmp_path / "a.flac", tone(44100), 44100)
    code = """import sys
from k2garb.inputs.inputs import ManifestCut, as_input
item = as_input(sys.argv[1], 0)
assert len(item.samples(16000)) == len(ManifestCut("a", item.entry()).samples(16000)) == 16000
assert not {"lhotse", "torch", "av"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.flac"], check=True)


def test_a_folder_gives_every_recording_its_own_id(tmp_path):
    for name in ("in/ann/001.flac", "in/ann/notes.txt", "in/ann/._001.flac", "bob/001.mp4", "bob/002.AMR"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/bob").symlink_to(tmp_path / "bob")
    (tmp_path / "in/ann/up").symlink_to(tmp_path / "in")
    ids = [item.id for item in read_inputs([tmp_path / "in", tmp_path / "in/ann/001.flac"])]
    assert ids == ["ann-001", "bob-001", "bob-002", "ann-001#2"]


def test_log_probs_of_the_wrong_width_are_not_taken_for_audio():
    assert is_audio(np.zeros((2, 1025)), 32) and is_audio(np.zeros((5, 2)), 32) and is_audio(np.zeros(32), 32)
    assert not is_audio(np.full((10, 1025), -7.0), 32) and not is_audio(np.zeros((2, 32)), 32)


def test_names_that_clash_get_their_folder_even_if_extensions_would_part_them():
    ids = file_ids(map(Path, ["ann/1.wav", "bob/1.wav", "bob/1.flac"]))
    assert list(ids.values()) == ["ann-1", "bob-1.wav", "bob-1.flac"]


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac"), ("a.webm", "libopus")])
def test_a_cut_of_any_format_can_be_transformed_and_padded(tmp_path, name, codec):
    from lhotse import Recording

    encode(tmp_path / name, tone(48000), 48000, codec)
    cut = Recording.from_dict(file_recording(tmp_path / name)).to_cut().truncate(offset=0.25, duration=0.5)
    samples = samples_of(cut.resample(16000).perturb_speed(1.25).pad(1.0))
    assert len(samples) == 16000 and not samples[6400:].any()
    assert np.abs(np.fft.rfft(samples)).argmax() == 550


def test_a_transformed_cut_that_cannot_be_read_names_the_cause(tmp_path):
    from lhotse import Recording

    soundfile.write(tmp_path / "a.wav", tone(16000), 16000)
    cut = Recording.from_file(tmp_path / "a.wav").to_cut().perturb_volume(2).pad(2.0)
    (tmp_path / "a.wav").unlink()
    with pytest.raises(K2garbError, match=r"a.wav: There is no such file, or it cannot be opened. Check its name.$"):
        samples_of(cut)


def test_another_impulse_response_under_the_same_name_changes_the_fingerprint(tmp_path):
    from lhotse import Recording

    soundfile.write(tmp_path / "a.wav", tone(16000), 16000)
    soundfile.write(tmp_path / "room.wav", tone(16000, 0.1), 16000)
    room = Recording.from_file(tmp_path / "room.wav")
    cut = Recording.from_file(tmp_path / "a.wav").to_cut().reverb_rir(room).to_dict()
    earlier = audio_fingerprint(cut)
    assert audio_change(cut, earlier) is None
    soundfile.write(tmp_path / "room.wav", tone(8000, 0.3), 16000)
    assert audio_change(cut, earlier) == "from other audio"
