"""The examples in the manual's pages on models, icefall, jobs, live audio and extending.

The tiny icefall model is at ``exp/model``, and stands in for the default. ``console`` blocks need more than a test has.
"""

import re
import shlex
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from click.testing import CliRunner

from k2garb.cli.main import main
from tests.acoustic.tiny import ROOT, trained


@pytest.fixture(autouse=True)
def _checkout(tmp_path, monkeypatch):
    model = trained()[0]
    monkeypatch.chdir(tmp_path)
    Path("egs").symlink_to(ROOT / "egs")
    Path("exp").mkdir()
    Path("exp/model").symlink_to(model)
    for module in ("families", "languages"):
        monkeypatch.setattr(f"k2garb.acoustic.{module}.DEFAULT_MODEL", "exp/model")


def blocks(page, languages):
    return re.findall(f"```({languages})\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL)


def run_command(line):
    result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def run_page(page):
    names = {}
    for language, code in blocks(page, "sh|python"):
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                run_command(line)
    return names


@pytest.mark.parametrize("page", ["models", "jobs", "live", pytest.param("icefall", marks=pytest.mark.k2)])
def test_examples(page):
    assert run_page(page)


def test_the_three_lines_are_the_recipes():
    ((_, change),) = blocks("icefall", "diff")
    added, script = re.findall(r"^\+(.*)", change, re.MULTILINE), (ROOT / "egs/icefall/decode_k2.py").read_text()
    assert [line in script for line in added] == [True] * 3


def test_extensions_work_as_objects_and_by_name(monkeypatch):
    names, ((_, table),) = run_page("extending"), blocks("extending", "toml")
    points = [EntryPoint(name, value, group) for group, name, value in re.findall(r'"(.*)"\].*\n(\w+) = "(.*)"', table)]
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: [p for p in points if p.group == group])
    monkeypatch.setattr(EntryPoint, "load", lambda point: names[point.attr])
    options = "--grammar egs/demo/cafe.jsgf --model mine --garbage-model anything"
    run_command(f"k2garb decode egs/demo/clips/order.flac {options} -o results.jsonl")
    Path("text").write_text("order can i get a large coffee with milk\n")
    assert '"share": 0.0' in run_command("k2garb score text results.jsonl --json")
