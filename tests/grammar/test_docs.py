"""The examples and tables in the pages on grammars."""

import json
import re

import pytest

from k2garb.grammar.grammar import builtin_grammar
from k2garb.text.spoken import spoken_variants
from tests.pages import page, run_examples


@pytest.mark.parametrize("name", ["grammars.md", "grammar-meaning.md", "home-assistant.md", "locales.md"])
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(name)


def test_the_table_of_builtin_rules():
    rows = re.findall(r"^\| `(builtin\.\S+)` \| (.*) \| `(.*)` \|$", page("grammar-meaning.md"), re.MULTILINE)
    assert len(rows) == 17
    for rule, said, value in rows:
        assert builtin_grammar(rule).match(said.split()).slots["value"] == json.loads(value)


def test_the_table_of_names():
    rows = re.findall(r"^\| `([^`]+)` \| ([^|]+) \|$", page("grammar-meaning.md"), re.MULTILINE)
    assert len(rows) == 11
    for written, readings in rows:
        assert set(readings.split("; ")) <= set(map(" ".join, spoken_variants(written)))


def test_the_table_of_written_forms():
    rows = re.findall(r"^\| `(\w\w)` \| `([^`]+)` \| ([^|]+) \|$", page("locales.md"), re.MULTILINE)
    assert len(rows) == 8
    for locale, written, readings in rows:
        assert set(readings.split("; ")) <= set(map(" ".join, spoken_variants(written, locale)))
