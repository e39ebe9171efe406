"""Formats, pairing, normalisation and bad input."""

import contextlib
import gzip
import json
import random
import unicodedata

import pytest

from k2garb import K2garbError, Result
from k2garb.scoring import Comparison, Conventions, kernel, read_transcripts, score

REFS = {
    "trn": "turn left now (u1)\n(u2)\nstop (u3)\n",
    "kaldi": "u1 turn left now\nu2\nu3\tstop\n",
    "recogs": "u1:\tref=['TURN', \"LEFT\", 'NOW']\nu1:\thyp=['X']\nu2:\tref=[]\nu2:\thyp=[]\nu3:\tref=['STOP']\n",
    "stm": ";; note\nu1 1 ann 2.0 3.0 <o,f> now\nu1 1 ann 0.0 2.0 turn left\nu2 1 bo 0.0 1.0\nu3 1 bo 0.0 1.0 stop\n",
    "json": "".join(
        json.dumps(entry) + "\n"
        for entry in (
            {"id": "u1", "supervisions": [{"start": 2, "text": "now"}, {"start": 0, "text": "turn left"}]},
            {"id": "u2", "recording_id": "r", "text": ""},
            {"id": "u3", "tracks": [{"cut": {"supervisions": [{"text": "stop"}]}}, {"cut": {"id": "noise"}}]},
        )
    ),
}
HYPS = {
    "trn": "stop (u3)\nturn GARB (u1)\nuh (u2)\n",
    "kaldi": "u3 stop\nu1 turn GARB\nu2 uh\n",
    "recogs": "u1:\tref=[]\nu1:\thyp=['turn', 'GARB']\nu1:\ttimestamp_hyp=[0.1]\nu2:\thyp=['uh']\nu3:\thyp=['stop']\n",
    "ctm": "u1 1 2.1 0.5 GARB 0.9\nu1 1 0.1 0.5 turn 0.9\nu2 1 0.1 0.5 uh\nu3 1 0.1 0.5 stop\n",
    "json": "".join(
        json.dumps(Result(name, "rejected", text=text, transcript=text).to_dict()) + "\n"
        for name, text in (("u1", "turn GARB"), ("u2", "uh"), ("u3", "stop"))
    ),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def totals(report):
    return tuple(report["nist"][name] for name in ("correct", "substitutions", "deletions", "insertions"))


@pytest.mark.parametrize("hyp", HYPS)
@pytest.mark.parametrize("ref", REFS)
def test_every_pair_of_formats_is_told_by_content(write, ref, hyp):
    report = score(write("ref", REFS[ref]), write("hyp", HYPS[hyp]))
    assert (report.comparison.ref.format, report.comparison.hyp.format) == (ref, hyp)
    assert totals(report) == (2, 1, 1, 1)


@pytest.mark.parametrize("format", REFS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n \n" + text.replace("\n", " \n\n  ")).encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_files_as_people_save_them(write, format, save):
    packed = write("ref.gz", gzip.compress(save(REFS[format])))
    assert totals(score(packed, write("hyp", HYPS["kaldi"]))) == (2, 1, 1, 1)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list(write, indent):
    entries = [json.loads(line) for line in REFS["json"].splitlines()]
    assert totals(score(write("r.json", json.dumps(entries, indent=indent)), write("h", HYPS["trn"]))) == (
        2,
        1,
        1,
        1,
    )


def test_real_lhotse_objects():
    lhotse = pytest.importorskip("lhotse")
    segment = lhotse.SupervisionSegment("s", "r", 0, 1, text="go", speaker="ann", custom={"intent": None})
    cut = lhotse.MonoCut("c", 0, 1, 0, supervisions=[segment])
    for refs, name in (([segment], "s"), ([segment], "r"), (lhotse.CutSet.from_cuts([cut]), "c")):
        report = score(refs, [Result(name, "rejected", text="go")], by=["speaker"])
        assert report["subsets"]["speaker"]["ann"]["nist"]["correct"] == 1
        assert report["understanding"]["off_topic"] == 1


@pytest.mark.parametrize(
    ("text", "format", "ids"),
    [
        ("a yes (laughs)\nb no (laughs)\nc (laughs)\n", "kaldi", ["a", "b", "c"]),
        ("a dial 5 5 5\nb dial 1 2 3 4\n", "kaldi", ["a", "b"]),
        ("go (take (1))\nstop (take (2))\n", "trn", ["take (1)", "take (2)"]),
        ("utt_id\tText\na\tgo\n", "kaldi", ["a"]),
        ("{ a / b } c (x)\n", "trn", ["x"]),
    ],
)
def test_lines_that_look_like_another_format(write, text, format, ids):
    found = read_transcripts(write("text", text))
    assert (found.format, found.ids) == (format, ids)


@pytest.mark.parametrize("text", ["u1 yes (laughs)\nu2 no (coughs)\n", "u1 set to 1 2.5\n"])
def test_lines_that_two_formats_read_are_refused(write, text):
    with pytest.raises(K2garbError, match=r"as NIST (trn|stm), or as an id.*--ref-format"):
        read_transcripts(write("ref", text))
    assert read_transcripts(write("ref", text), format="kaldi").ids[0] == "u1"


def test_first_words_that_may_be_ids_need_the_option(write):
    ref, hyp = write("r.txt", "turn left now\ngo home\n"), write("h.txt", "turn right now\ngo home\n")
    with pytest.raises(K2garbError, match=r"'turn', 'go'.*--ref-format sentences.*--ref-format kaldi"):
        score(ref, hyp)
    assert totals(score(read_transcripts(ref, format="sentences"), hyp)) == (4, 1, 0, 0)
    assert totals(score(read_transcripts(ref, format="kaldi"), hyp)) == (2, 1, 0, 0)
    assert totals(score(ref, {"turn": "right now", "go": "home"})) == (2, 1, 0, 0)
    with pytest.raises(K2garbError, match="cannot be paired"):
        score(read_transcripts(ref, format="sentences"), {"1": "turn"})


def test_sentences_whose_first_words_repeat_are_paired_by_line(write):
    ref = write("r.txt", "go left\n\nGo on, please\nstop\ngo home\n\n\n")
    report = score(ref, write("h.txt", "no left\n\ngo on please\n\ngo home"))
    assert (report.comparison.ids, totals(report)) == (["1", "3", "4", "5"], (6, 1, 1, 0))
    assert "paired line by line" in str(report)
    with pytest.raises(K2garbError, match="there are 3 for 7"):
        score(ref, write("h.txt", "go left\ngo on please\ngo home\n"))


def test_ids_that_could_be_words_are_named(write):
    assert "taken as its id: id 'a'" in str(score(write("r", "a large tea"), write("h", "a large tea")))


@pytest.mark.parametrize(
    ("ref", "hyp", "expected"),
    [
        ("n^{o} five is here", "number five is here", (3, 1, 0, 0)),
        ("{ n^{o} / number } five", "n^{o} five", (2, 0, 0, 0)),
        ("{a/b}{c/d} x{y/z} e{", "b c x{y/z} e{", (4, 0, 0, 0)),
    ],
)
def test_a_brace_inside_a_word_is_a_letter(write, ref, hyp, expected):
    assert totals(score(write("r.trn", f"{ref} (a_1)"), write("h.trn", f"{hyp} (a_1)"))) == expected


def test_one_code_does_not_change_how_other_utterances_are_read():
    assert score({"a": "gate B12", "b": "mp3"}, {"a": "gate b twelve", "b": "mp3"})["nist"]["wer"] == 0


def test_a_cut_trimmed_to_one_party_leaves_out_the_others_words():
    turns = [{"id": "a", "channel": 1, "text": "yes"}, {"id": "b", "channel": 0, "text": "my secret"}]
    report = score([{"id": "a", "channel": [0, 1], "supervisions": turns}], {"a": "yes"})
    assert totals(report) == (1, 0, 0, 0)


def test_a_missing_hypothesis_is_deleted_and_reported():
    report = score({"a": "one two", "b": "three"}, {"b": "three"})
    assert totals(report) == (1, 0, 2, 0)
    assert report["missing"] == ["a"]
    assert "1 with no hypothesis, counted as deleted: id 'a'" in str(report)


def test_empty_texts_and_files_score(write):
    assert totals(score({"a": "go"}, write("empty", ""))) == (0, 0, 1, 0)
    report = score({"a": "", "b": ""}, {"a": "", "b": "uh"}, intervals=True)
    assert (report["nist"]["wer"], report["nist"]["sentence_error"]) == (None, 0.5)
    assert score({"a": "x", "b": "x"}, {"a": "x", "b": "x"}, intervals=True)["nist"]["intervals"]["wer"] is None
    json.dumps(report.to_dict(), allow_nan=False)


def test_a_reference_with_no_transcript_is_not_an_empty_one():
    report = score([{"id": "a"}, {"id": "b", "text": "go"}], {"a": "some words", "b": "go"})
    assert (totals(report), report["nist"]["sentences"]) == ((1, 0, 0, 0), 1)


@pytest.mark.parametrize("spoken", [False, True])
@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKD"])
@pytest.mark.parametrize("case", [str.upper, str.lower, str.title])
def test_case_and_unicode_form_change_nothing(spoken, form, case):
    def changed(text):
        return unicodedata.normalize(form, case(text))

    ref, hyp = "Café straße λόγος ışık ﬁn TV 2nd x y", "café straße λόγος ışık fin tv 2nd GARB"
    conventions = Conventions(spoken)
    for refs, hyps in (({changed("É"): changed(ref)}, {"é": hyp}), ({"é": ref}, {"é": changed(hyp)})):
        assert "".join(step.edit for step in Comparison(refs, hyps, conventions).garb[0]) == "CCCCCCCSS"


@pytest.mark.parametrize(
    ("ref", "hyp"),
    [
        ("Wake me at 7, please!", "wake me at seven please"),
        ("in 1990", "in nineteen ninety"),
        ("in 1990", "in one thousand nine hundred ninety"),
        ("twenty five", "25"),
        ("the TV", "the t v"),
        ("the TV", "the tv"),
        ("<s> [door slams] it’s on </s>", "it's on"),
    ],
)
def test_words_are_spoken_out(ref, hyp):
    assert score({"a": ref}, {"a": hyp})["nist"]["wer"] == 0


def test_unclear_speech_fragments_and_codes_are_one_word_each():
    assert totals(score({"a": "to [unintelligible] ber- berlin"}, {"a": "to berlin"})) == (2, 0, 2, 0)
    assert totals(score({"a": "ni3 hao3"}, {"a": "ni3 hao4"})) == (1, 1, 0, 0)
    flags = Conventions(optional_words=True, fragments=True)
    assert totals(score({"a": "(uh) (7) ber- now"}, {"a": "seven berlin now"}, conventions=flags)) == (
        4,
        0,
        0,
        0,
    )


def test_numbers_in_another_language():
    assert score({"a": "um 7"}, {"a": "um sieben"}, conventions=Conventions(language="de"))["nist"]["wer"] == 0


def test_nist_files_are_taken_as_written_only_against_each_other(write):
    ref = write("r.trn", "{ at / [by } 7] (a)")
    assert totals(score(ref, write("h.trn", "at seven (a)"))) == (1, 1, 0, 0)
    assert totals(score(ref, {"a": "at seven"})) == (2, 0, 0, 0)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("h", "a x\nb y\na z\n", r"h:3: Duplicate id 'a'"),
        ("h", "a x\nA y\n", r"h:2: No reference has the id 'A'"),
        ("h", "a x\n\nq y\nr z\n", r"h:3: No reference has the ids 'q', 'r'"),
        ("h", "a,x\nb,y\n", r"h:1: The lines look like CSV"),
        ("h.trn", "x (a)\nno id\n", r"h.trn:2: The line does not end with an id"),
        ("h.trn", "{ x / y (a)\n", r"h.trn:1: A { is not closed"),
        ("h.trn", "{ x / } (a)\n", r"h.trn:1: An alternative is empty"),
        ("h.ctm", "a 1 0.1 0.2 x\na 1 0,3 0,2 y\n", r"h.ctm:2: The line lacks"),
        ("h.ctm", "a 1 * * <ALT>\n", r"h.ctm:1: <ALT> is out of place"),
        ("h.stm", "a 1 s 2 1 x\n", r"h.stm:1: The segment ends before"),
        ("h", "a:\thyp=['x']\nb:\thyp=[print()]\n", r"h:2: The line is not an id and a list"),
        ("h.jsonl", '{"id": "a"}\n{"id": "b", "te', r"h.jsonl:2: The line is not JSON"),
        ("h.jsonl", '{"text": "x"}', r"h.jsonl:1: Entry 1 has no id"),
        ("h.jsonl", '{"id": "a", "text": ["x"]}', r"h.jsonl:1: In 'a', text is not a string"),
        ("h.jsonl", '{"id": "a", "hyp": "x"}', r"h.jsonl: No entry has a text"),
        ("h.jsonl", '{"id": "a", "sources": []}', r"h.jsonl:1: This is a recording"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(write, name, text, message):
    with pytest.raises(K2garbError, match=message) as caught:
        score({"a": "x", "b": "y"}, write(name, text))
    assert caught.value.remedy


@pytest.mark.filterwarnings("ignore:invalid escape")
def test_damaged_files_raise_only_our_error(write, monkeypatch):
    monkeypatch.setattr(kernel, "_INTERPRETED_CELLS", 10**15)  # Python checks the indices that Numba does not.
    rng = random.Random(0)
    junk = [
        *"{}/()@;*[]\"',:\\ \n-",
        "null",
        "1e999",
        "<ALT_BEGIN>",
        "<ALT_END>",
        "\\u0000",
        "\\ud800",
        "[]",
        "{}",
    ]
    for _ in range(500):
        texts = [list(rng.choice(list(side.values()))) for side in (REFS, HYPS)]
        for _ in range(rng.randint(1, 3)):
            text = rng.choice(texts)
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 0, 1, 5])] = [rng.choice(junk)]
        with contextlib.suppress(K2garbError):
            report = score(write("r", "".join(texts[0])), write("h", "".join(texts[1])), only=["nist", "garb"])
            assert report["nist"]["words"] >= report["nist"]["correct"]


def test_a_pair_past_the_memory_limit_is_refused():
    with pytest.raises(K2garbError, match="'long' is too long to align"):
        score({"long": "a " * 70_000}, {"long": "b " * 70_000})
