"""The examples in the pages on building."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["building.md", "language-models.md"])
def test_the_examples_run_and_print_what_is_shown(name, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / name).read_text("utf-8")

    def blocks(language):
        return "".join(re.findall(f"```{language}\n(.*?)```", page, re.DOTALL))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    done = subprocess.run(["sh", "-ec", blocks("sh")], capture_output=True, text=True, check=True)
    assert blocks("text") in ("", done.stdout)
    exec(blocks("python"), {})
