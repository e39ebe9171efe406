"""The GARB-aware alignment."""

import random
from itertools import groupby

import pytest

from k2garb.scoring import Comparison, Conventions, align, score


def edits(steps):
    return "".join(step.edit for step in steps)


def test_the_papers_example():
    report = score({"a": "this wall is two meters"}, {"a": "this wall GARB GARB GARB meters"})
    counts = ("correct", "substitutions", "deletions", "insertions")
    assert [report["nist"][name] for name in counts] == [3, 2, 0, 1]
    assert [report["garb"][name] for name in counts] == [3, 2, 0, 0]
    assert [report["nist"][name] for name in ("word_correct", "word_accuracy", "wer")] == [0.6, 0.4, 0.6]
    assert [report["garb"][name] for name in ("word_correct", "word_accuracy", "wer")] == [0.6, 0.6, 0.4]


@pytest.mark.parametrize(
    ("ref", "hyp", "expected"),
    [
        ("a b c d e", "a GARB e", "CSSSC"),
        ("a b", "a GARB GARB GARB b", "CIC"),
        ("", "GARB GARB", "I"),
        ("a b c", "GARB", "SSS"),
        ("a b c d e", "GARB c", "SSCDD"),
        ("a b c d", "x GARB", "SSSS"),
        ("the garb", "GARB GARB", "SS"),
        ("the garb", "the garb", "CC"),
    ],
)
def test_a_run_fits_the_words_it_covers(ref, hyp, expected):
    assert edits(align(ref, hyp, garbage=True)) == expected


def test_other_wrong_words_make_way_for_the_run():
    assert [step.hyp for step in align("a b c d e", "x GARB y", garbage=True)] == ["x", *["GARB"] * 3, "y"]


def test_a_run_ends_with_its_utterance():
    comparison = Comparison({1: "a b", 2: "", 3: "c d", 4: "e"}, {1: "a GARB", 2: "GARB", 3: "", 4: "GARB"})
    assert [edits(u.garb) for u in comparison] == ["CS", "I", "DD", "S"]


def test_garbage_completes_no_fragment():
    report = score({"a": "ga-"}, {"a": "GARB"}, conventions=Conventions(fragments=True))
    assert (report["nist"]["correct"], report["garb"]["correct"]) == (1, 0)


def slow_garb(ref, hyp):
    """The edits, from sclite's alignment with each run shrunk to one word."""
    shrunk = [word for key, run in groupby(hyp) for word in ([key] if key == "GARB" else run)]
    found = ""
    for correct, run in groupby(align(" ".join(ref), " ".join(shrunk)), lambda step: step.edit == "C"):
        steps = list(run)
        covers = not correct and any(step.hyp == "GARB" for step in steps)
        found += edits(steps).replace("D", "S") if covers else edits(steps)
    return found


def test_random_pairs_agree_with_the_definition():
    rng = random.Random(0)
    refs = {n: rng.choices("abcd", k=rng.randint(0, 9)) for n in range(600)}
    hyps = {n: rng.choices([*"abcd", "GARB", "GARB"], k=rng.randint(0, 8)) for n in refs}
    longer = {n: [w for word in hyps[n] for w in [word] * (3 if word == "GARB" else 1)] for n in refs}
    for u, stretched in zip(Comparison(refs, hyps), Comparison(refs, longer), strict=True):
        ref, hyp = refs[u.index], hyps[u.index]
        assert edits(u.garb) == slow_garb(ref, hyp)
        assert u.garb == stretched.garb
        assert [step.ref for step in u.garb if step.ref] == ref
        assert [step.hyp for step in u.garb if step.hyp not in (None, "GARB")] == [w for w in hyp if w != "GARB"]
        assert all((step.edit == "C") == (step.ref == step.hyp) for step in u.garb)
        assert "GARB" in hyp or u.garb == u.nist


def test_garbage_as_a_detector_and_the_transcript():
    refs = {"a": "well umm a Latte please", "b": "7 lattes"}
    hyps = [
        {"id": "a", "text": "GARB latte", "transcript": "well um a latte"},
        {"id": "b", "text": "seven lattes GARB", "transcript": "seven lattes"},
    ]
    report = score(refs, hyps, vocabulary=["A", "latte", "lattes", "7"])
    assert report["oov"] == {
        "oov_words": 3,
        "detected": 2,
        "false_alarms": 2,
        "precision": 0.5,
        "recall": 2 / 3,
    }
    assert (report["transcript"]["errors"], report["transcript"]["words"]) == (2, 7)
    assert not {"oov", "transcript"} & score(refs, refs).to_dict().keys()
