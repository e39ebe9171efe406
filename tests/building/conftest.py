import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from k2garb.cli.main import main

FILES = {
    "cafe.jsgf": """#JSGF V1.0; grammar cafe;
        public <order> = i want a [<size> {size}] <drink> {drink};
        public <pair> = heat it up to ninety | cool it up to ten;
        <size> = small | large; <drink> = tea | latte | iced mocha;""",
    "text.txt": "I want a tea.\nUh, bring me a large latte!\nbring me a tea\nI want a small latte\n"
    "i do not want a latte\nbring me a small iced mocha please\n",
    "slots.yaml": "size: [small, large]\ndrink: [Tea, Latte, Iced Mocha]\n",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Work in a folder with a small grammar, text and classes; return a function that adds a file to it."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())
        return name

    for name, text in FILES.items():
        write(name, text)
    return write


@pytest.fixture
def k2garb(write):
    """Run a command line, check how it ends, and return its output or its error."""

    def run(line, fails=False):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == fails, result.output
        return result.stderr if fails else result.stdout

    return run
