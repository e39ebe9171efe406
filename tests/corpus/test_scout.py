import pytest

from k2garb.corpus.recipes.scout import prepare_scout, read_scout
from k2garb.errors import K2garbError

LINES = [
    ("CMD", "(calibrate)"),
    ("DM->CMD", "done"),
    ("CMD", "go <long pause> on <a: so <laughter> then> <unintelligible> left"),
    ("CMD", "<pause> <a: okay>"),
    ("CMD", "stop <m: never closed"),
]


def test_only_the_participants_speech_is_kept(tmp_path):
    (tmp_path / "tab-delimited").mkdir()
    rows = "".join(f'{n}\t{n}.5\t{stream}\t"{text}"\r\n' for n, (stream, text) in enumerate(LINES))
    (tmp_path / "tab-delimited/p1.01_main1_transcript.txt").write_text("id\ttime\tstream\ttext\r\n" + rows)
    assert [(turn["id"], turn["speaker"], turn["text"]) for turn in read_scout(tmp_path)] == [
        ("p1.01_main1-001", "p1.01", "go [pause] on [unintelligible] left"),
        ("p1.01_main1-003", "p1.01", "stop"),
    ]


def test_a_folder_without_transcripts(tmp_path):
    with pytest.raises(K2garbError, match="No SCOUT transcripts"):
        read_scout(tmp_path)


def test_no_participant_is_in_two_parts(shared):
    parts = prepare_scout(shared("data/scout"))
    speakers = [{turn["speaker"] for turn in turns} for turns in parts.values()]
    assert list(map(len, speakers)) == [10, 3, 7] and len(set().union(*speakers)) == 20
    assert not any("<" in turn["text"] for turns in parts.values() for turn in turns)
