"""The examples in docs/scoring.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text("utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("index", range(len(blocks("python"))))
def test_python_examples(index):
    exec(blocks("python")[index], {})


def test_the_command_prints_the_table_shown(tmp_path):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", *blocks("sh")], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert [done.stdout] == blocks("text")
