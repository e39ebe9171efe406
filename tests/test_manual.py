"""The README and the manual's main pages. wav2vec2-base stands in for the default model."""

import pkgutil
import re
import shlex
from dataclasses import fields
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

import k2garb
from k2garb.acoustic import load_model
from k2garb.cli.main import COMMANDS, main
from tests.pages import page

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("egs/*/*.md")])
small_model = cache(lambda: load_model("facebook/wav2vec2-base-960h"))


@pytest.mark.parametrize("name", ["../README.md", "tutorial.md", "decoding.md", "api.md"])
def test_examples(name, tmp_path, monkeypatch):
    model = small_model()
    monkeypatch.setattr("k2garb.acoustic.families.HuggingFaceModel", lambda *arguments: model)
    monkeypatch.chdir(tmp_path)
    Path("egs").symlink_to(ROOT / "egs")
    for language, file, body in re.findall(r"```(\w+) ?(\S*)\n(.*?)```", page(name), re.DOTALL):
        if file:
            Path(file).write_text(body, "utf-8")
        elif language == "python":
            exec(body, {})
        elif language == "console":
            for line in body.splitlines():
                done = CliRunner().invoke(main, shlex.split(line.removeprefix("$ k2garb")), catch_exceptions=False)
                assert done.exit_code == 0, done.output


def test_the_reference_is_complete():
    assert set(COMMANDS) == set(re.findall(r"^\| `([a-z]+) ", page("commands.md"), re.MULTILINE))
    assert all(f"`{name}`" in page("api.md") for name in k2garb.__all__)
    assert all(map(pkgutil.resolve_name, re.findall(r"`(k2garb\.[\w.]+)`", page("api.md"))))
    assert all(f"`{name}`" in page("decoding.md") for name in k2garb.Result("a", "error").to_dict())
    listed = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", page("decoding.md"), re.MULTILINE))
    for setting in fields(k2garb.Settings):
        shown = listed[setting.name]
        assert type(setting.default) not in (int, float) or float(shown.replace(",", "")) == setting.default


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`.*?`", "", path.read_text("utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file
