"""An output replaces its own earlier output, and no other kind of text."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from k2garb.cli.main import main

GRAMMAR = "#JSGF V1.0;\ngrammar g;\npublic <go> = go | stop;\n"
RESULT = json.dumps({"id": "a", "status": "accepted", "text": "go"}) + "\n"


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    "command",
    [
        *(f"score ref.trn hyp.ctm --{name}" for name in ("trn", "ref-trn", "ctm", "recogs", "errs", "html")),
        "grammar draw g.jsgf -o",
        "lm arpa lang -o",
        "lm rescore lang nbest -o",
        "lm coverage text.txt text.txt --seen",
    ],
)
def test_an_output_replaces_only_its_own_kind(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"ref.trn": "go (a)", "hyp.ctm": "a 1 0.1 0.2 go", "nbest": "a -1 go", "text.txt": "go\nit's time"}
    for name, text in {**files, "g.jsgf": GRAMMAR, "out": ""}.items():
        Path(name).write_text(text)
    if " lang " in command:
        assert run("build --grammar g.jsgf --lm ngram -o lang").exit_code == 0
    for _ in range(2):
        result = run(f"{command} out")
        assert result.exit_code == 0, result.output
        assert Path("out").read_text()
    for other in (GRAMMAR, RESULT, "tea\t2\nlatte\t1\n"):
        Path("out").write_text(other)
        assert "would overwrite a file that is not" in run(f"{command} out").stderr
        assert Path("out").read_text() == other
