import json
import shutil

import numpy as np
import pytest
import soundfile

from k2garb.audio.files import labelled_cut
from k2garb.corpus.recipes.an4 import prepare_an4
from k2garb.corpus.recipes.coffee import download_coffee, prepare_coffee
from k2garb.corpus.recipes.conditions import with_noise, with_side_talk


def write_cut(path, samples, **labels):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, 16000)
    return labelled_cut(path, **labels)


def test_a_download_is_unpacked_and_prepared(tmp_path):
    data = tmp_path / "site/benchmark-1/data"
    write_cut(data / "speech/clean/one.wav", np.zeros(1600))
    (data / "label").mkdir()
    labels = {f"{name}.wav": {"intent": "order", "slots": {"milk": " soy"}} for name in ("one", "lost")}
    (data / "label/label.json").write_text(json.dumps(labels))
    archive = shutil.make_archive(tmp_path / "archive", "zip", tmp_path / "site")
    (cut,) = prepare_coffee(download_coffee(tmp_path / "download", f"file://{archive}"))
    assert (cut.id, cut.supervisions[0].custom) == ("one", {"intent": "order", "slots": {"milk": "soy"}})


def test_an4_has_text_and_speakers(shared):
    test = prepare_an4(shared("data/an4"))["test"]
    assert len(test) == 130
    assert (test["an409-fcaw-b"].supervisions[0].text, len(test.speakers)) == ("go", 10)


def test_noise_is_added_at_the_asked_level_and_repeats(tmp_path):
    time = np.arange(8192)
    speech = write_cut(tmp_path / "speech.wav", 0.3 * np.sin(time * np.pi / 8), intent="x")
    noise = write_cut(tmp_path / "noise.wav", 0.1 * np.sin(np.arange(40000) * np.pi / 2))
    first, second = (with_noise([speech], noise, 6, tmp_path / name)[0] for name in "ab")
    spectrum = np.abs(np.fft.rfft(first.load_audio()[0]))
    assert 20 * np.log10(spectrum[512] / spectrum[2048]) == pytest.approx(6, abs=0.05)
    assert np.array_equal(first.load_audio(), second.load_audio())
    assert first.supervisions[0].intent == "x"


def test_side_talk_comes_before_after_or_both(tmp_path):
    cuts = [write_cut(tmp_path / f"{index}.wav", np.full(4096, 0.5)) for index in range(12)]
    asides = [write_cut(tmp_path / f"{name}.wav", np.full(4096, -0.1)) for name in "ab"]
    shapes = {tuple(cut.load_audio()[0, ::4096].round(2)) for cut in with_side_talk(cuts, asides, tmp_path / "out")}
    assert shapes == {(-0.5, 0.5), (0.5, -0.5), (-0.5, 0.5, -0.5)}
