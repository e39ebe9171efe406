"""``k2garb align``, on stored posteriors."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from k2garb.cli.main import main
from k2garb.inputs.inputs import ManifestCut
from k2garb.inputs.posteriors import store_posteriors
from k2garb.jobs.alignment import Align
from tests.builders import character_model, speak

MODEL = character_model()


def run(*options):
    return CliRunner().invoke(
        main, ["align", "cuts.jsonl", "--tokens", "tokens.txt", "--frame-shift", "0.02", *options]
    )


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(autouse=True)
def manifest(tmp_path, monkeypatch):
    """One cut, from 10 s into its recording, with two good supervisions and two bad ones."""
    from lhotse import Recording

    monkeypatch.chdir(tmp_path)
    log_probs = speak(MODEL, "good morning . well then goodbye .", 16)
    duration = round(0.02 * len(log_probs), 2)
    soundfile.write("call.wav", np.zeros(16000 * 15), 16000)
    spans = {"hi": (0, 1, "Good early morning."), "bye": (1, duration - 1, "goodbye"), "mute": (0, 1, None)}
    spans["late"] = (2, 9, "more")
    supervisions = [
        {"id": id, "recording_id": "call", "start": start, "duration": length, "channel": 0, "text": text}
        for id, (start, length, text) in spans.items()
    ]
    cut = {"id": "cut", "start": 10.0, "duration": duration, "channel": 0, "supervisions": supervisions}
    cut |= {"recording": Recording.from_file("call.wav").to_dict(), "type": "MonoCut"}
    Path("cuts.jsonl").write_text(json.dumps(store_posteriors(cut, log_probs, MODEL, tmp_path / "stored")))
    Path("tokens.txt").write_text("\n".join(MODEL.tokens.symbols))


def test_each_supervision_gets_a_result():
    done = run()
    hi, bye, mute, late = lines(done.stdout)
    assert [(word["word"], word.get("said")) for word in hi["words"]] == [
        ("good", None),
        ("early", False),
        ("morning", None),
    ]
    assert (bye["id"], bye["text"], bye["transcript"]) == ("bye", "GARB goodbye", "well then goodbye")
    assert "no text" in mute["reason"]
    assert "outside its cut" in late["reason"]
    assert done.exit_code == 1


def test_lhotse_reads_the_alignments_and_the_ctm_has_the_same_times():
    from lhotse import SupervisionSet

    for _ in range(2):  # The second run replaces the first.
        assert "Error: mute" in run("--supervisions", "-o", "aligned.jsonl").stderr
    hi, bye = SupervisionSet.from_file("aligned.jsonl")
    assert (hi.text, bye.start) == ("Good early morning.", 11)
    assert [(item.start, item.duration) for item in hi.alignment["word"]] == [(10.06, 0.14), (10.2, 0), (10.26, 0.26)]
    run("-o", "out.ctm")
    said = [item for one in (hi, bye) for item in one.alignment["word"] if item.duration]
    rows = [line.split() for line in Path("out.ctm").read_text().splitlines()]
    assert [(*row[:2], float(row[2]), row[4]) for row in rows] == [("call", "0", i.start, i.symbol) for i in said]


def test_no_input_or_earlier_ctm_is_lost():
    before = Path("cuts.jsonl").read_text()
    assert run("-o", "cuts.jsonl").exit_code
    assert Path("cuts.jsonl").read_text() == before
    Path("out.ctm").write_text("earlier")
    Path("cuts.jsonl").unlink()
    assert run("-o", "out.ctm").exit_code
    assert Path("out.ctm").read_text() == "earlier"


def test_each_supervision_is_heard_on_its_own_channel():
    from lhotse import Recording, SupervisionSegment

    soundfile.write("two.wav", np.sin(np.arange(16000))[:, None] * [0.1, 0.9], 16000)
    cut = Recording.from_file("two.wav").to_cut()
    cut.supervisions = [SupervisionSegment(str(side), "two", 0, 1, side, "hello") for side in (1, 0)]
    model = character_model()
    model.forward = lambda samples: speak(model, "hello" if samples.max() > 0.7 else "goodbye", 16)
    task = Align(lambda: model)
    ((entry,),) = task.run([ManifestCut(cut.id, cut.to_dict())])
    assert [(one["id"], one["transcript"]) for one in task.unpacked([entry])] == [("1", "hello"), ("0", "goodbye")]
