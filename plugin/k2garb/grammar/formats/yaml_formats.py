"""Telling the two YAML formats apart."""

from k2garb.config.yaml import Yaml
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    top = Yaml.parse(text, unit.path)
    if "context" in top.members():
        from k2garb.grammar.formats.rhino import read_rhino

        read_rhino(top.member("context"), unit)
    else:
        from k2garb.grammar.formats.hassil import read_hassil

        read_hassil(top, unit)
