"""``k2garb score``."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from k2garb.cli.main import main

PLUGIN = """
from k2garb.scoring import Metric

class Length(Metric):
    name = "length"

    def count(self, utterance):
        return {"hypothesis_words": len(utterance.hypothesis)}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ref").write_text("a go to Paris\nb well go to 7 Dials\nc stop\n")
    Path("hyp").write_text("a go to paris\nb GARB GARB go to seven dials\n")


def run(*arguments):
    return CliRunner().invoke(main, ["score", *arguments], catch_exceptions=False)


def test_json_has_the_contracts_keys_and_a_missing_hypothesis_is_reported():
    result = run("ref", "hyp", "--json")
    figures = json.loads(result.stdout)
    keys = ("correct", "substitutions", "deletions", "insertions", "words", "wer")
    assert [figures["nist"][key] for key in keys] == [7, 1, 1, 1, 9, 3 / 9]
    assert [figures["garb"][key] for key in keys] == [7, 1, 1, 0, 9, 2 / 9]
    assert figures["missing"] == ["c"]
    assert "no hypothesis" in result.stderr


def test_the_table_has_both_scorings_side_by_side():
    rows = [line.split() for line in run("ref", "hyp", "--baseline", "ref").stdout.splitlines()]
    assert ["WER", "33.33%", "22.22%"] in rows
    assert ["all", "garb", "WER", "22.22%", "0.00%", "+22.22%"] in [row[:6] for row in rows]


def test_a_grammar_gives_coverage_and_a_vocabulary():
    Path("g.jsgf").write_text("#JSGF V1.0; grammar g; public <go> = go to (Paris | 7 Dials) | stop;")
    figures = json.loads(run("ref", "hyp", "--grammar", "g.jsgf", "--json").stdout)
    assert {name: part["nist"]["words"] for name, part in figures["subsets"]["coverage"].items()} == {
        "in": 4,
        "out": 5,
    }
    assert (figures["oov"]["precision"], figures["oov"]["recall"]) == (1, 1)


def test_a_vocabulary_file():
    Path("words.txt").write_text("<eps> 0\nGO 1\nTO 2\nPARIS 3\n#0 4\n")
    assert json.loads(run("ref", "hyp", "--vocab", "words.txt", "--json").stdout)["oov"]["oov_words"] == 4


def test_classes_make_an_utterance_seen():
    Path("train.txt").write_text("Go to Rome.\nSTOP\n")
    Path("classes").write_text("CITY rome\nCITY paris\n")

    def seen(*options):
        figures = json.loads(run("ref", "hyp", "--json", "--train", "train.txt", *options).stdout)
        return {name: part["utterances"] for name, part in figures["subsets"]["training"].items()}

    assert seen() == {"seen": 1, "unseen": 2}
    assert seen("--classes", "classes") == {"seen": 2, "unseen": 1}


def test_written_files_score_the_same():
    first = run("ref", "hyp", "--json", "--trn", "h", "--ref-trn", "r", "--recogs", "both", "--errs", "errs")
    for arguments in (("r", "h"), ("both",)):
        assert json.loads(run(*arguments, "--json").stdout)["garb"] == json.loads(first.stdout)["garb"]
    assert Path("errs").read_text().startswith("%WER = 33.33\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ref", "hyp", "--trn", "./hyp"], "would overwrite this input"),
        (["ref", "hyp", "--trn", "out", "--errs", "./out"], "Two outputs"),
        (["ref", "hyp", "--html", "out", "--ctm", "h.ctm"], "no word times"),
        (["hyp", "ref"], "ref:3: No reference has the id 'c'"),
        (["ref", "absent"], "absent: Cannot read"),
        (["ref"], "Missing argument 'HYP'"),
        (["ref", "hyp", "--metric", "bleu"], "Choose one of: nist, garb"),
        (["ref", "hyp", "--metric", "oov"], "'oov' has nothing to score"),
    ],
)
def test_an_error_is_one_message_and_writes_nothing(arguments, message):
    before = {path: path.read_text() for path in Path().iterdir()}
    result = run(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert {path: path.read_text() for path in Path().iterdir()} == before


def test_a_registered_metric_appears_and_a_small_job_imports_nothing_heavy(tmp_path):
    Path("lengths.py").write_text(PLUGIN)
    Path("lengths-1.dist-info").mkdir()
    Path("lengths-1.dist-info/METADATA").write_text("Name: lengths\nVersion: 1\n")
    Path("lengths-1.dist-info/entry_points.txt").write_text("[k2garb.metrics]\nlength = lengths:Length\n")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "k2garb",
        "score",
        "ref",
        "hyp",
        "--html",
        "page.html",
    ]
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | {"PYTHONPATH": path})
    assert ["hypothesis", "words", "9"] in [line.split() for line in done.stdout.splitlines()]
    assert "hypothesis words" in Path("page.html").read_text()
    assert not {"torch", "numba"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("victim", ["link", "city.jsgf", "audio/a.wav", "cut.wav"])
def test_no_output_replaces_an_import_a_link_or_audio(victim):
    Path("g.jsgf").write_text("#JSGF V1.0; grammar g; import <city.name>; public <go> = go to <name>;")
    Path("city.jsgf").write_text("#JSGF V1.0; grammar city; public <name> = paris;")
    Path("audio").mkdir()
    for name in ("audio/a.wav", "cut.wav"):
        Path(name).write_text("sound")
    recording = {"id": "r", "sources": [{"type": "file", "source": "cut.wav"}]}
    cuts = [{"id": name, "supervisions": [{"text": "go"}], "recording": recording} for name in "ab"]
    Path("cuts.json").write_text(json.dumps(cuts))
    os.link("hyp", "link")
    before = Path(victim).read_text()
    result = run("cuts.json", "hyp", "--grammar", "g.jsgf", "--audio", "audio", "--trn", victim)
    assert "would overwrite this input" in result.stderr
    assert Path(victim).read_text() == before


def test_escape_codes_reach_neither_the_terminal_nor_the_files():
    name = "a\x1b[2J\u202e\n\ud800"
    entries = [{"id": name + end, "text": "go", "speaker": name, name: 1} for end in "12"]
    Path("ref").write_text(json.dumps(entries))
    Path("hyp").write_text(json.dumps(entries[:1]))
    outputs = ("trn", "recogs", "errs", "html")
    options = [part for output in outputs for part in (f"--{output}", output)]
    shown = [
        CliRunner().invoke(main, ["score", "ref", "hyp", "--by", field, *options], color=True).output
        for field in ("speaker", "mood")
    ]
    for text in (*shown, *(Path(output).read_text("utf-8") for output in outputs)):
        assert "1b[2J" in text
        assert not {"\x1b", "\u202e"} & set(text)
    assert len(Path("recogs").read_text().splitlines()) == 4
