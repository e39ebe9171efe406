import av
import numpy as np
import pytest
import soundfile

from k2garb.audio.files import audio_files, read_audio


def test_a_folder_gives_audio_whose_name_does_not_tell(tmp_path):
    tone = (0.5 * np.sin(np.arange(16000) * 0.2)).astype(np.float32)
    for name in ("call", "call.001"):
        soundfile.write(tmp_path / name, tone, 16000, format="WAV")
    (tmp_path / "cut").write_bytes((tmp_path / "call").read_bytes()[:9000])
    with av.open(str(tmp_path / "radio.ts"), "w") as container:
        stream = container.add_stream("aac", rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone[None], format="fltp", layout="mono")
        frame.sample_rate = 16000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    for name, text in {"README": "Calls\n" * 500, "app.ts": "let a = 1;\n", "done": ""}.items():
        (tmp_path / name).write_text(text)

    assert [path.name for path in audio_files(tmp_path)] == ["call", "call.001", "cut", "radio.ts"]
    samples, rate = read_audio(tmp_path / "radio.ts")
    assert (rate, samples[4000:12000].std()) == (16000, pytest.approx(tone.std(), rel=0.1))
