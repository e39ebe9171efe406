"""trn, ctm, and icefall's files."""

import pytest

from k2garb import K2garbError, Result, Word
from k2garb.scoring import Comparison, score, writers

REFS = {"b": "turn left at 2", "a": "it's off", "c": ""}
HYPS = {"b": "turn GARB two now", "a": "it's"}


def test_trn_has_a_line_for_a_missing_hypothesis():
    comparison = Comparison({"my take (1)": "go", "b": "x"}, {"b": "Y"})
    assert writers.to_trn(comparison) == " (my_take__1_)\ny (b)\n"


def test_recogs_are_sorted_and_score_the_same(tmp_path):
    report = score(REFS, HYPS)
    text = writers.to_recogs(report.comparison)
    assert text.startswith("a:\tref=[\"it's\", 'off']\na:\thyp=[\"it's\"]\nb:\tref=['turn', 'left', 'at', 'two']\n")
    (tmp_path / "recogs").write_text(text)
    again = score(tmp_path / "recogs", tmp_path / "recogs")
    assert (again["nist"], again["garb"]) == (report["nist"], report["garb"])


def test_errs():
    comparison = Comparison({"b": "a b c d", "a": "a e"}, {"b": "a x d y", "a": "a e"})
    lines = writers.to_errs(comparison).splitlines()
    assert lines[0] == "%WER = 50.00"
    assert lines[1] == "Errors: 0 insertions, 0 deletions, 3 substitutions, over 6 reference words (3 correct)"
    assert lines[4:6] == ["a:\ta e", "b:\ta (b c d->x d y)"]
    assert {"1   b -> x", "a   2 0 2 2", "d   0 2 1 1"} <= set(lines)
    lines = writers.to_errs(Comparison({"a": "a b c d e"}, {"a": "a d e f"})).splitlines()
    assert lines[4] == "a:\ta (b c->*) d e (*->f)"
    assert lines[lines.index("INSERTIONS: count hyp") + 1] == "1   f"


def test_ctm_is_in_the_recordings_time_and_scores_against_an_stm(tmp_path):
    cuts = [
        {
            "id": name,
            "start": start,
            "channel": 0,
            "recording": {"id": "call"},
            "supervisions": [{"text": "go"}],
        }
        for name, start in (("late", 10.0), ("early", 2.0))
    ]
    results = [Result(cut["id"], "accepted", text="go", words=[Word("go", 0.5, 0.75, 0.9)]) for cut in cuts]
    text = writers.to_ctm(Comparison(cuts, results))
    assert text == "call 0 2.500 0.250 go 0.9000\ncall 0 10.500 0.250 go 0.9000\n"
    (tmp_path / "h.ctm").write_text(text)
    (tmp_path / "r.stm").write_text("call 0 ann 2 4 go\ncall 0 ann 10 12 go\n")
    comparison = Comparison(tmp_path / "r.stm", tmp_path / "h.ctm")
    assert [[step.edit for step in u.nist] for u in comparison] == [["C"], ["C"]]
    assert writers.to_ctm(comparison) == text.replace(" 0.9000", "")


def test_ctm_needs_times():
    with pytest.raises(K2garbError, match="no word times for the ids 'b', 'a'"):
        writers.to_ctm(Comparison(REFS, HYPS))
    with pytest.raises(K2garbError, match="In 'a', start is not a number"):
        writers.to_ctm(Comparison(REFS, [{"id": "a", "text": "x", "words": [{"word": "x", "start": "0"}]}]))
