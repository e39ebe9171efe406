"""The examples of the pages on training and garbage models. The tiny icefall model is at ``exp/model``."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from lhotse import CutSet, Recording, SupervisionSegment

from k2garb.cli.main import main
from tests.acoustic.tiny import CLIPS, ROOT, TEXTS, trained
from tests.pages import page


@pytest.mark.parametrize("name", ["training.md", "garbage.md"])
def test_examples(name, tmp_path, monkeypatch):
    model = trained()[0]
    monkeypatch.chdir(tmp_path)
    Path("egs").symlink_to(ROOT / "egs")
    Path("exp").mkdir()
    Path("exp/model").symlink_to(model)
    cut = Recording.from_file(CLIPS / "order.flac").to_cut()
    cut.supervisions = [SupervisionSegment("order", cut.recording_id, 0, cut.duration, text=TEXTS["order"])]
    CutSet([cut]).to_file("cuts.jsonl")

    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page(name), re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            done = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
            assert done.exit_code == 0, done.output
    assert names
