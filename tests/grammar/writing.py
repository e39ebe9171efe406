"""Short ways to write a grammar in a test."""

import pytest

from k2garb import K2garbError
from k2garb.grammar import Grammar


def jsgf(rules):
    return Grammar.from_text(f"#JSGF V1.0; grammar g;\n{rules}")


def abnf(rules, declarations="tag-format <semantics/1.0>;"):
    return Grammar.from_text(f"#ABNF 1.0;\nlanguage en; root $main; {declarations}\n{rules}")


def xml(rules, prologue=""):
    attributes = 'xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="main"'
    return f"{prologue}<grammar {attributes}>\n{rules}</grammar>"


def slots(grammar, text):
    return grammar.match_text(text).slots


def refusal(text, path="<text>"):
    """Return the error that compiling a grammar raises. Every one has a line, a column and a remedy."""
    with pytest.raises(K2garbError) as caught:
        Grammar.from_text(text, path).to_fsa()
    assert caught.value.place.line and caught.value.place.column and caught.value.remedy
    return caught.value
