"""Telling the formats in YAML and JSON apart."""

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.hassil_files import IntentSet
from k2garb.grammar.formats.phrases import read_phrase_list


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    top = Yaml.parse(text, unit.path)
    if not top.is_mapping and not top.is_scalar:
        read_phrase_list(top, unit)
    elif "context" in top.members():
        from k2garb.grammar.formats.rhino import read_rhino

        read_rhino(top.member("context"), unit)
    elif "intents" in top.members():
        from k2garb.grammar.formats.hassil import read_hassil

        intents = IntentSet()
        intents.add_file(top)
        read_hassil(intents, unit)
    else:
        cause = f"There are no intents here, only {', '.join(top.members()) or 'an empty object':.80}"
        raise K2garbError(cause, top.place, "Write hassil's 'intents:', Rhino's 'context:', or a list of phrases")
