import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from k2garb.cli.main import main

GRAMMAR = """#JSGF V1.0;
grammar home;
public <on> = turn on <name> {name};
public <stop> = stop+;
<name> = TV | lamp;
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.gram").write_text(GRAMMAR)
    (tmp_path / "tokens.txt").write_text("\n".join(["<blk>", "|", *"abcdefghijklmnopqrstuvwxyz"]))
    return lambda line, stdin=None: CliRunner().invoke(main, ["grammar", *line.split()], stdin)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_match_answers_each_line(run, encoding):
    result = run("match g.gram --parse", "Turn on TV.\r\n\r\nturn on radio".encode(encoding))
    hit, blank, miss = map(json.loads, result.stdout.splitlines())
    assert (hit["match"], hit["intent"], hit["slots"]) == (True, "on", {"name": "TV"})
    assert hit["parse"] == '$on["turn","on",$name["TV"]]'
    assert not blank["match"]
    assert (miss["match"], miss["matched"], miss["expected"]) == (False, "turn on", ["lamp", "t", "tv"])


def test_match_names_the_line_of_bad_bytes(run):
    result = run("match g.gram", b"stop\n\xe9t\xe9\n")
    assert result.exit_code == 1 and "standard input:2" in result.stderr


def test_sample_is_seeded_and_limited(run):
    lines = run("sample g.gram -n 50 --max-words 2").stdout.splitlines()
    assert len(lines) == 50 and set(lines) == {"stop", "stop stop"}
    assert run("sample g.gram --seed 1").stdout == run("sample g.gram --seed 1").stdout != run("sample g.gram").stdout


def test_count_with_rules_and_lists(run, tmp_path):
    (tmp_path / "names.txt").write_text("fan\r\n\r\nheater\r\n", encoding="utf-16")
    assert run("count g.gram").stdout == "4\n" and "Loops were removed" in run("count g.gram").stderr
    assert run("count g.gram --rule on --list name=names.txt").stdout == "2\n"


def test_check_fails_on_errors_and_lists_them_all(run, tmp_path):
    assert run("check g.gram --tokens tokens.txt --strict").exit_code == 0
    (tmp_path / "g.gram").write_text(GRAMMAR + "public <x> = жук | <nam>;\n<y> = z;", encoding="utf-8")
    result = run("check g.gram --tokens tokens.txt")
    assert result.exit_code == 1
    assert [line.split(": ")[0] for line in result.stdout.splitlines()[:-1]] == [
        "g.gram:6:14",
        "g.gram:6:20",
        "g.gram:7:1",
    ]
    assert "correct it to name" in result.stdout


def test_check_reports_coverage(run, tmp_path):
    (tmp_path / "said.txt").write_text("TURN ON TV\n[noise] stop\nswitch on lamp\nswitch on tv\n")
    assert "2 of 4 transcripts (50.0%)" in run("check g.gram --no-spelling --transcripts said.txt").stdout
    report = json.loads(run("check g.gram --no-spelling --transcripts said.txt --json").stdout)
    assert report["findings"] == [] and report["coverage"]["phrasings"] == {"switch on <name>": 2}


def test_draw_writes_svg_and_spares_its_input(run, tmp_path):
    assert run("draw g.gram -o g.svg").exit_code == 0
    assert ElementTree.parse(tmp_path / "g.svg").getroot().tag.endswith("svg")
    assert run("draw g.gram -o g.gram").exit_code == 1 and (tmp_path / "g.gram").read_text() == GRAMMAR


def test_checking_imports_neither_torch_nor_numba(run, tmp_path):
    (tmp_path / "said.txt").write_text("stop")
    line = "-X importtime -m k2garb grammar check g.gram --tokens tokens.txt --transcripts said.txt"
    imports = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True, check=True).stderr
    assert not {"torch", "numba"} & {row.split("|")[-1].strip() for row in imports.splitlines()}
