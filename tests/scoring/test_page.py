"""What the HTML report holds. test_browser.py tries how it behaves."""

import base64
import io
import json
import re

import numpy as np
import pytest
import soundfile

from k2garb.scoring import Metric, score
from k2garb.scoring.page import audio, terms, to_html

TONES = (400, 1500)


@pytest.fixture
def call(tmp_path):
    """Three seconds in which each party is a tone on a channel of its own."""
    time = np.arange(24_000) / 8_000
    soundfile.write(tmp_path / "call.wav", np.sin(2 * np.pi * np.outer(time, TONES)) / 4, 8_000)
    source = {"type": "file", "channels": [0, 1], "source": str(tmp_path / "call.wav")}
    return {"id": "call", "sources": [source], "sampling_rate": 8_000, "num_samples": 24_000, "duration": 3.0}


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def parties_in(page):
    """Return, for each utterance with audio, the channels whose tones can be heard."""
    heard = {}
    for index, url in data_of(page)["audio"].items():
        samples, rate = soundfile.read(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        levels = [abs(samples @ np.exp(2j * np.pi * tone * np.arange(len(samples)) / rate)) for tone in TONES]
        heard[int(index)] = [channel for channel, level in enumerate(levels) if level > 0.002 * len(samples)]
    return heard


def test_only_a_cuts_supervised_channels_are_embedded(call):
    def cut(name, *channels):
        supervisions = [{"id": f"{name}{n}", "channel": n, "text": "x"} for n in channels]
        fields = {"start": 1.0, "duration": 1.0, "channel": [0, 1], "recording": call, "type": "MultiCut"}
        return {"id": name, "supervisions": supervisions, **fields}

    report = score([cut("a", 0), cut("b", 1), cut("c", 0, 1)], {})
    assert parties_in(to_html(report)) == {0: [0], 1: [1], 2: [0, 1]}


def test_only_a_segments_channel_is_embedded_from_a_folder(call, tmp_path):
    supervision = {"id": "s", "recording_id": "call", "start": 1, "duration": 1, "channel": 1, "text": "x"}
    for hyp in ({"s": "x"}, {"call": "x"}):
        assert parties_in(to_html(score([supervision], hyp), audio_dir=tmp_path)) == {0: [1]}
    for first, second in ("AB", "12", "01"):
        (tmp_path / "ref.stm").write_text(f"call {first} ann 0.0 1.0 x\ncall {second} bo 1.0 2.0 x\n")
        assert parties_in(to_html(score(tmp_path / "ref.stm", {}), audio_dir=tmp_path)) == {0: [0], 1: [1]}


def test_a_name_that_two_files_share_gets_neither(tmp_path):
    for speaker, tone in zip(("ann", "bob"), TONES, strict=True):
        (tmp_path / speaker).mkdir()
        soundfile.write(tmp_path / speaker / "1.wav", np.sin(2 * np.pi * tone * np.arange(8_000) / 8_000) / 4, 8_000)
    page = to_html(score({"1": "x", "bob-1": "x"}, {}), audio_dir=tmp_path)
    assert parties_in(page) == {1: [1]}
    assert "Several files in the folder have this name" in page


def test_only_local_audio_files_are_embedded(call, tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    sources = [
        {"type": "command", "source": f"touch {tmp_path / 'ran'}"},
        {"type": "url", "source": (tmp_path / "call.wav").as_uri()},
        {"type": "file", "source": str(tmp_path / "notes.wav")},
    ]
    fields = {"type": "MonoCut", "start": 0, "duration": 1, "channel": 0, "supervisions": [{"text": "x"}]}
    recordings = [call | {"sources": [source | {"channels": [0]}]} for source in sources]
    page = to_html(score([{"id": n, "recording": each, **fields} for n, each in enumerate(recordings)], {}))
    assert "data:audio" not in page
    assert "Audio is left out for 3" in page
    assert not (tmp_path / "ran").exists()


def test_the_worst_utterances_audio_comes_first_within_the_budget(call, tmp_path, monkeypatch):
    (tmp_path / "wrong.WAV").write_bytes((tmp_path / "call.wav").read_bytes())
    report = score({"call": "x", "wrong": "x"}, {"call": "x", "wrong": "y"})
    assert parties_in(to_html(report, audio_dir=tmp_path)).keys() == {0, 1}
    assert "data:audio" not in to_html(report, audio=False, audio_dir=tmp_path)
    monkeypatch.setattr(audio, "MOST_SECONDS", 1)
    assert parties_in(to_html(report, audio_dir=tmp_path)).keys() == {1}


class Length(Metric):
    """How much was recognised.

    This paragraph is for programmers.
    """

    name = "length"

    def count(self, utterance):
        return {"words": len(utterance.hypothesis)}


def test_every_metric_and_figure_is_explained():
    result = {"id": "a", "text": "GARB", "transcript": "go", "intent": "go"}
    report = score([{"id": "a", "text": "go", "intent": "go"}], [result], vocabulary=["x"], metrics=[Length()])
    figures = {name for metric in terms.METRICS for name in report[metric]}
    assert figures - {"curve"} == terms.FIGURES.keys()
    assert "<dt>length</dt><dd>How much was recognised.</dd>" in to_html(report)


def test_findings_count_utterances_and_show_numbers_plainly():
    refs = [{"id": name, "text": "two two", "intent": "timer", "slots": {"minutes": 50}} for name in "abc"]
    hyps = [{"id": name, "text": "to to", "intent": "timer", "slots": {"minutes": 100.0}} for name in "ab"]
    hyps.append({"id": "c", "text": "two two", "status": "rejected", "reason": "extra", "unexplained": ["and", "a"]})
    assert {each["name"]: each["members"] for each in data_of(to_html(score(refs, hyps)))["findings"]} == {
        "Wrong slots accepted: minutes → 50 → 100": [0, 1],
        "Why commands were rejected: extra": [2],
        "Extra words that stopped a command: and a": [2],
        "Word confusions: two → to": [0, 1],
    }


def test_wrong_accepts_are_found_without_the_metric_or_without_labels():
    hyps = [{"id": name, "text": "stop", "status": "accepted", "intent": "stop"} for name in "abc"]
    refs = [{"id": "a", "text": "hello", "intent": None}, {"id": "b", "text": "top"}, {"id": "c", "text": "stop"}]
    assert [each["outcome"] for each in data_of(to_html(score(refs, hyps, only=["nist"])))["utterances"]] == [
        "off topic accepted",
        "accepted with word errors, not labelled",
        "accepted, not labelled",
    ]
