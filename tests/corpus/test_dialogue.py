"""Turns and gestures through Lhotse's own operations, and gestures with their words."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from lhotse import CutSet, load_manifest, validate, validate_recordings_and_supervisions

from k2garb import K2garbError, Word
from k2garb.corpus.describe import describe
from k2garb.corpus.dialogue import context
from k2garb.corpus.prepare import prepare_table
from k2garb.corpus.reading import read_corpora
from k2garb.corpus.validate import find_problems
from k2garb.gestures import Gesture, pair, read_gestures
from k2garb.shielding import shielded, unshielded
from tests.pages import run_examples

SLOTS = {"width": 0.8, "array": "x", "id": 1, "sources": 2, "sampling_rate": 3}
POINT = {"start": 4.25, "end": 6.5, "target": {"width": 3}, "x": 7}
ROWS = [
    {"id": "a", "start": 0.5, "end": 2, "text": "", "state": "draw", "gestures": [{"time": 1, "type": "tap"}]},
    {"id": "b", "start": 4, "end": 6, "text": "this", "state": "move", "slots": SLOTS, "gestures": [POINT]},
]
EXPECTED = {
    "a": ("draw", [Gesture(0.5, 0.5, None, "tap")]),
    "b": ("move", [Gesture(0.25, 2.5, {"width": 3}, "point", {"x": 7})]),
}


@pytest.fixture
def whole(tone):
    """The dialogue as one cut, from the recordings and supervisions that ``prepare`` wrote."""
    rows = [{"audio": "d1.wav", "screen": {"width": 800}, **row} for row in ROWS]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    prepare_table("t.jsonl", "data")
    manifests = [load_manifest(f"data/{kind}.jsonl.gz") for kind in ("recordings", "supervisions")]
    validate_recordings_and_supervisions(*manifests)
    return CutSet.from_manifests(*manifests)


def contexts(cuts):
    return {cut.id: context(cut.to_dict()) for cut in cuts}


def test_our_cuts_are_those_that_lhotse_trims(whole):
    ours = load_manifest("data/cuts.jsonl.gz")
    validate(ours, read_data=True)
    assert list(ours) == list(whole.trim_to_supervisions(keep_overlapping=False))
    assert contexts(ours) == EXPECTED


def test_turns_survive_saving_and_shar(whole):
    whole.trim_to_supervisions().to_file("again.jsonl.gz")
    Path("shar").mkdir()
    CutSet.from_file("again.jsonl.gz").to_shar("shar", fields={"recording": "flac"}, shard_size=1)
    cuts = list(CutSet.from_shar(in_dir="shar"))
    assert contexts(cuts) == EXPECTED
    assert unshielded(cuts[1].supervisions[0].custom["slots"]) == SLOTS
    for source in ("shar", "again.jsonl.gz", "data/supervisions.jsonl.gz"):
        (corpus,) = read_corpora(source)
        assert find_problems(corpus) == []
        assert list(describe([corpus]).values()) == list(describe(read_corpora("data")).values())


def test_gestures_follow_the_cut_however_it_is_cut(whole):
    def seen(cut):
        state, gestures = context(cut.to_dict())
        return state, [gesture.start for gesture in gestures]

    (cut,) = whole
    first, second = whole.trim_to_supervisions()
    assert seen(cut) == (None, [1.0, 4.25])
    assert seen(cut.truncate(offset=4.1, duration=3)) == ("move", [0.15])
    assert seen(cut.truncate(offset=1.5, duration=1)) == ("draw", [])
    assert seen(second.pad(3, direction="left")) == ("move", [1.25])
    assert seen(first.append(second)) == (None, [0.5, 1.75])
    cut.supervisions[0].duration = 4.0
    assert [seen(each)[0] for each in cut.trim_to_supervisions(keep_overlapping=True)] == ["draw", "move"]


def test_turns_that_several_cuts_overlap_count_once(whole):
    whole.cut_into_windows(5).to_file("windows.jsonl")
    (corpus,) = read_corpora("windows.jsonl")
    assert [(turn.start, turn.end) for turn in corpus.turns] == [(0.5, 2), (4, 6)] and not find_problems(corpus)


def test_stereo_and_headerless_audio_load_in_lhotse(tone):
    tone.tofile("p.sdf")
    soundfile.write("s.flac", np.stack([tone, -tone], 1), 16_000)
    Path("t.csv").write_text("id,audio,channel\nraw,p.sdf,\nboth,s.flac,\nright,s.flac,1\n")
    prepare_table("t.csv", "data", allow_overlap=True)
    cuts = load_manifest("data/cuts.jsonl.gz")
    validate(cuts)
    for id, expected in (("raw", [tone]), ("both", [tone, -tone]), ("right", [-tone])):
        np.testing.assert_array_equal(cuts[id].load_audio() * 32768, expected)


@pytest.mark.parametrize("value", [None, "x", {}, {"a": 1}, {"width": 1}, [], [{"a": 1}], [1]])
def test_shielding_is_undone(value):
    assert unshielded(shielded(value)) == value


@pytest.mark.parametrize("custom", [{"dialogue_schema": 2}, {"gestures": [{"end": 1}]}, {"gestures": 3}, "x"])
def test_a_damaged_turn_is_refused(custom):
    with pytest.raises(K2garbError):
        context({"id": "a", "supervisions": [{"id": "a", "start": 0, "custom": custom}]})


def test_each_gesture_gets_the_words_spoken_during_it():
    words = [
        Word("move", 0, 0.3, 1),
        Word("this", 0.4, 0.6, 1),
        Word("GARB", 1, 1.4, 1, "over"),
        Word("there", 1.5, 2, 1),
    ]
    given = [{"start": 1.2, "duration": 0.5, "target": "wall"}, {"time": 0.7, "target": "door"}, {"time": 3}]
    assert [(each["target"], each["words"], each["word_indices"]) for each in pair(read_gestures(given), words)] == [
        ("door", ["this"], [1]),
        ("wall", ["over", "there"], [2, 3]),
        (None, [], []),
    ]
    assert pair([Gesture(0, 1)], [])[0]["words"] == []


@pytest.mark.parametrize("given", ["x", {}, {"start": "soon"}, {"start": float("nan")}, {"start": 2, "end": 1}])
def test_a_bad_gesture_is_refused(given):
    with pytest.raises(K2garbError, match="gesture"):
        read_gestures([given])


def test_the_manual(tone):
    run_examples("corpus.md")
