"""Running the examples of a page in docs/."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from k2garb.cli.main import main


def page(name):
    return (Path(__file__).parents[1] / "docs" / name).read_text("utf-8")


def run_examples(name):
    """In the current folder, write each block that names a file, run Python, and check what commands print."""
    for language, file, body in re.findall(r"```(\w+) ?(\S*)\n(.*?)```", page(name), re.DOTALL):
        if file:
            Path(file).write_text(body, "utf-8")
        elif language == "python":
            exec(body, {})
        else:
            assert language == "console"
            for session in body.split("$ k2garb ")[1:]:
                command, _, shown = session.partition("\n")
                command, hidden, _ = command.partition(" > /dev/null")
                result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
                assert result.exit_code == 0 if hidden else result.stdout == shown, result.output
