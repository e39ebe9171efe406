"""Telling the two YAML formats apart."""

from k2garb.grammar.formats.unit import Opener, Unit
from k2garb.grammar.formats.yaml_nodes import Yaml


def read(text: str, unit: Unit, opener: Opener) -> None:
    top = Yaml.parse(text, unit.path)
    if "context" in top.members():
        from k2garb.grammar.formats.rhino import read_rhino

        read_rhino(top.member("context"), unit)
    else:
        from k2garb.grammar.formats.hassil import read_hassil

        read_hassil(top, unit)
