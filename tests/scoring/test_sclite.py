"""The ``nist`` alignment against NIST's own answers, the sclite program and kaldialign."""

import csv
import random
import re
import shutil
import subprocess

import pytest

from k2garb.scoring import Comparison, Conventions, kernel, read_transcripts, score, writers
from k2garb.scoring.alignment import UNIT

COUNTS = ("sentences", "words", "correct", "substitutions", "deletions", "insertions")
BOTH = Conventions(optional_words=True, fragments=True)
NIST_CASES = {
    "test1": ("csrnab.ref", "csrnab.hyp", None, (51, 1406, 1263, 131, 12, 26)),
    "test3": ("lvc_ref.stm", "lvc_hyp.ctm", None, (61, 1779, 1013, 540, 226, 171)),
    "test3a": ("lvc_refe.stm", "lvc_hyp.ctm", None, (58, 1672, 957, 503, 212, 165)),
    "test7": ("tests.ref", "tests.hyp", BOTH, (58, 266, 178, 75, 13, 33)),
    "test7_r": ("tests.hyp", "tests.ref", BOTH, (58, 286, 178, 75, 33, 13)),
    "test7_noD": ("tests.ref", "tests.hyp", Conventions(fragments=True), (58, 266, 144, 81, 41, 33)),
    "test15_a": ("test.cantonese.stm", "test.cantonese.ctm", None, (3, 34, 23, 5, 6, 5)),
    "test15_c": ("test.turkish.ref", "test.turkish.hyp", None, (3, 14, 7, 0, 7, 7)),
    "test15_d": ("test.ukranian.ref", "test.ukranian.hyp", None, (6, 66, 59, 7, 0, 2)),
    "test17": ("test.vietnamese.ref.trn", "test.vietnamese.hyp.trn", None, (8, 760, 624, 0, 136, 208)),
}


def edits(steps):
    return "".join(step.edit for step in steps)


def counts_by_id(comparison):
    return {u.id.lower(): tuple(map(edits(u.nist).count, "CSDI")) for u in comparison}


def counts_in_dump(text):
    found = re.findall(r"^id: \((.*)\)\n(?:.*\n)*?Scores: \(#C #S #D #I\) (.*)", text, re.MULTILINE)
    return {name: tuple(map(int, counts.split())) for name, counts in found}


def sclite(*arguments):
    """Return each utterance's steps as sclite aligns them."""
    if not shutil.which("sctk"):
        pytest.skip("sclite is not installed: apt install sctk")
    command = ["sctk", "sclite", *map(str, arguments), "-f", "0", "-o", "sgml", "stdout"]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    paths = re.findall(r'<PATH id="\((.*?)\)".*\n(.*)\n</PATH>', dump)
    return {
        name: [tuple(part.strip('"') or None for part in step.split(",")[:3]) for step in path.split(":") if step]
        for name, path in paths
    }


def steps_by_id(comparison):
    return {u.id: [(edit, ref, hyp and hyp.lower()) for edit, ref, hyp in u.nist] for u in comparison}


def random_text(rng, words, depth):
    parts = []
    for _ in range(rng.randint(depth < 2, 7 if depth == 2 else 2)):
        if depth and words[-1] == "@" and rng.random() < 0.25:
            branches = (random_text(rng, words, depth - 1) for _ in range(rng.randint(2, 3)))
            parts.append("{ " + " / ".join(branches) + " }")
        else:
            parts.append(rng.choice(words))
    return " ".join(parts)


def test_all_generated_alignments(shared):
    with open(shared("formats/sclite/generated/ties.tsv")) as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    comparison = Comparison(*({n: row[side] for n, row in enumerate(rows)} for side in ("ref", "hyp")))
    assert len(rows) == 3000
    assert [edits(u.nist) for u in comparison] == [row["ops"] for row in rows]


@pytest.mark.parametrize("case", NIST_CASES)
def test_nist_cases(shared, case):
    folder = shared("formats/sclite/sctk")
    ref, hyp, conventions, totals = NIST_CASES[case]
    report = score(folder / ref, folder / hyp, conventions=conventions)
    assert tuple(report["nist"][name] for name in COUNTS) == totals
    expected = (folder / "expected" / f"{case}.pra").read_text(errors="replace")
    assert counts_by_id(report.comparison) == counts_in_dump(expected)


@pytest.mark.parametrize(("name", "conventions"), [("default", None), ("DF", BOTH)])
def test_edge_cases_differ_only_in_unicode_case_and_the_missing_hypothesis(shared, name, conventions):
    folder = shared("formats/sclite/generated")
    expected = counts_in_dump((folder / f"edge.{name}.out").read_text())
    found = counts_by_id(Comparison(folder / "edge.ref", folder / "edge.hyp", conventions))
    assert found == expected | {"s_09": (2, 0, 0, 0), "s_15": (0, 0, 2, 0)}


@pytest.mark.parametrize(
    ("words", "flags"),
    [
        ("a b c GARB", []),
        ("a b c (a) @", []),
        ("a ab abc b (a) (ab) a- ab- -b -bc (a-) - c;tag b* @", ["-D", "-F"]),
    ],
)
def test_random_pairs_agree_with_sclite_step_by_step(tmp_path, words, flags):
    rng = random.Random(words)
    ref, hyp = tmp_path / "ref.trn", tmp_path / "hyp.trn"
    for path in (ref, hyp):
        path.write_text("".join(f"{random_text(rng, words.split(), 2)} (s_{n})\n" for n in range(2000)))
    expected = sclite("-r", ref, "-h", hyp, "-i", "spu_id", *flags)
    expected = {name: [tuple(w and w.split(";")[0] for w in s) for s in steps] for name, steps in expected.items()}
    found = steps_by_id(Comparison(ref, hyp, BOTH if flags else None))
    lowered = {name: [(edit, ref and ref.lower(), hyp) for edit, ref, hyp in s] for name, s in found.items()}
    assert lowered == expected


def test_random_timed_words_fall_into_the_segments_that_sclite_chooses(tmp_path):
    rng = random.Random(0)
    stm, ctm = [], []
    for file in range(30):
        time = 0
        for _ in range(6):
            start, time = (begin := time + rng.randint(0, 4)), begin + rng.randint(1, 9)
            text = "IGNORE_TIME_SEGMENT_IN_SCORING" if rng.random() < 0.1 else random_text(rng, "ab", 2)
            stm.append(f"f{file:02} a s{file} {start / 10} {time / 10} {text}\n")
        ctm += [f"f{file:02} a {n / 10} 0.2 {rng.choice('ab')}\n" for n in range(0, time + 6, 2)]
    (tmp_path / "r.stm").write_text("".join(stm))
    (tmp_path / "h.ctm").write_text("".join(ctm))
    expected = sclite("-r", tmp_path / "r.stm", "stm", "-h", tmp_path / "h.ctm", "ctm")
    assert steps_by_id(Comparison(tmp_path / "r.stm", tmp_path / "h.ctm")) == expected


def test_sclite_gives_our_figures_on_the_trn_that_we_write(tmp_path):
    refs = {"s_1": "Wake me at 7:30, in 1990!", "s_2": "the TV", "s_3": "lost", "s_4": "the #"}
    comparison = Comparison(refs, {"s_1": "wake GARB at seven thirty in nineteen nine", "s_2": "a t v", "s_4": "the"})
    for side in ("ref", "hyp"):
        (tmp_path / side).write_text(writers.to_trn(comparison, side))
    assert sclite("-r", tmp_path / "ref", "-h", tmp_path / "hyp", "-i", "spu_id") == steps_by_id(comparison)


def test_unit_costs_give_kaldialigns_totals():
    kaldialign = pytest.importorskip("kaldialign", reason="kaldialign is not installed")
    rng = random.Random(1)
    refs, hyps = ({n: rng.choices("abcd", k=rng.randint(1, 12)) for n in range(2000)} for _ in range(2))
    alignment = Comparison(refs, hyps).align(UNIT)
    expected = [kaldialign.edit_distance(refs[n], hyps[n])["total"] for n in refs]
    assert alignment.count(alignment.edits > 0).tolist() == expected


def test_the_kernel_gives_the_same_steps_compiled_and_interpreted(tmp_path, monkeypatch):
    rng = random.Random(2)
    words = ["a", "ab", "b", "(a)", "a-", "-b", "@"]
    for side in ("ref", "hyp"):
        (tmp_path / side).write_text("".join(f"{random_text(rng, words, 2)} (s_{n})\n" for n in range(200)))
    sides = [read_transcripts(tmp_path / side) for side in ("ref", "hyp")]
    found = []
    for cells in (0, 10**15):
        monkeypatch.setattr(kernel, "_INTERPRETED_CELLS", cells)
        found.append(steps_by_id(Comparison(*sides, BOTH)))
    assert found[0] == found[1]
