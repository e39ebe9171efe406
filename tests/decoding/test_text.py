"""Typed text."""

import pytest

from k2garb import Grammar, K2garbError, Language, Settings
from k2garb.decoding.text import parse_text

LANGUAGE = Language.from_grammar(
    Grammar.from_text("""#JSGF V1.0; grammar test;
public <timer> = set a timer for <builtin.number.1..60> {minutes} minutes;
public <code> = check <builtin.digits.3..3> {code};""")
)


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("Set a timer for 15 minutes.", {"minutes": 15}),
        ("Could you check 415, please?", {"code": "415"}),
        ("I can't find my keys anywhere. Check 415.", {"code": "415"}),
        ("Set a timer for 10, I mean 20 minutes", {"minutes": 20}),
        ("Check 415. Never mind.", {}),
        ("Set a timer for 150 minutes", {}),
        ("Set a timer for 2.5 minutes", {}),
        ("Set a timer for 20,5 minutes", {}),
        ("Set a timer for -5 minutes", {}),
    ],
)
def test_written_forms(text, slots):
    assert parse_text(LANGUAGE, text, Settings()).slots == slots


def test_empty_and_endless_text():
    assert parse_text(LANGUAGE, " ... ", Settings()).status == "no_speech"
    with pytest.raises(K2garbError, match="one turn at a time"):
        parse_text(LANGUAGE, "check " * 5000, Settings())
