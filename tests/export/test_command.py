"""``k2garb export``, and the recipe that is built on it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

from k2garb.cli.main import main
from k2garb.lm.arpa import read_arpa
from tests.acoustic.tiny import GRAMMAR, ROOT, TEXTS, trained
from tests.builders import character_model
from tests.export.cases import table


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def export(format, *options):
    return run("export", "lang", "--format", format, "--tokens", "model.txt", "-o", "out", *options)


def contents():
    return {file.name: file.read_bytes() for file in Path("out").iterdir()}


@pytest.fixture(autouse=True)
def language(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.txt").write_text("\n".join(character_model().tokens.symbols))
    assert run("build", "--grammar", GRAMMAR, "--lm", "ngram", "-o", "lang").exit_code == 0


@pytest.mark.parametrize(("format", "name"), [("k2", "HLG.pt"), ("openfst", "HLG.fst"), ("arpa", "lm.arpa")])
def test_the_files_are_listed(format, name):
    listed = [Path(line).name for line in export(format).stdout.splitlines()]
    assert name in listed
    assert set(contents()) == {*listed, f"k2garb-{format}.json"}


def test_arpa_is_the_languages_model():
    export("arpa")
    assert "erase" in read_arpa("out/lm.arpa").words
    Path("text").write_text("can i get a small tea\nerase this please\n")
    classes = ["--classes", "out/lm.classes"] if Path("out/lm.classes").exists() else []
    ours, theirs = (
        json.loads(run("lm", "ppl", *model, "text", "--json").stdout) for model in (["lang"], ["out/lm.arpa", *classes])
    )
    assert theirs["perplexity"] == pytest.approx(ours["perplexity"], rel=1e-3)


def test_a_second_export_replaces_the_first_and_takes_settings():
    export("k2")
    assert table(Path("out/tokens.txt"))[-1] == "#0"
    assert export("k2", "--no-garbage").exit_code == 0
    assert table(Path("out/tokens.txt"))[-1] == "'"
    assert torch.load("out/HLG.pt")["arcs"][:, 2].max() < len(character_model().tokens)


def test_other_files_are_never_replaced():
    Path("out").mkdir()
    Path("out/words.txt").write_text("mine")
    assert "would replace words.txt" in export("k2").stderr
    assert contents() == {"words.txt": b"mine"}
    Path("out/words.txt").unlink()
    export("k2")
    before = contents()
    assert "would replace tokens.txt, words.txt" in export("openfst").stderr
    assert contents() == before


def test_an_input_is_never_replaced():
    export("openfst")
    before = contents()
    again = run("export", "lang", "--format", "openfst", "--tokens", "out/tokens.txt", "-o", "out", "--no-garbage")
    assert "would overwrite this input" in again.stderr
    assert contents() == before


def test_a_full_disk_leaves_the_earlier_export(monkeypatch):
    export("k2")
    before = contents()

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert "No space left" in export("k2", "--no-garbage").stderr
    assert contents() == before


@pytest.mark.k2
def test_the_recipe(tmp_path):
    pytest.importorskip("onnxruntime", reason="needs onnxruntime")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [ROOT / "egs/icefall/run.sh", "--model", trained()[0], "--exp", tmp_path, "--stop-stage", "4"]
    subprocess.run(command, check=True, env={**os.environ, "PATH": path})
    assert {r["id"]: r["text"] for r in map(json.loads, Path("k2garb.jsonl").read_text().splitlines())} == TEXTS
    assert dict(line.split(" ", 1) for line in Path("k2.txt").read_text().splitlines()) == TEXTS
