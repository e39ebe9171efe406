"""Telling a grammar's format from its content, and naming the formats that are not read."""

import re
from typing import Literal

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, decode_text, plain_suffix, read_bytes
from k2garb.grammar.formats.dictionaries import first_pronunciation

Format = Literal["jsgf", "abnf", "xml", "htk", "slf", "yaml", "phrases"]

# UTF-16 is declared by its byte-order mark, so a header that reads as ASCII cannot mean it.
_DECLARED = re.compile(rb"""\s*(?:#(?:JSGF|ABNF) +\S*\d +|<\?xml[^>]*encoding *= *["'])(?!(?i:utf-?16))([\w.:-]+)""")

_HEADERS: tuple[tuple[Format, str], ...] = (
    ("xml", r"\A\s*<(?:\?xml|!--|!DOCTYPE|(?:\w+:)?grammar\b(?!> *:*=))"),
    ("abnf", r"^[ \t]*#ABNF"),
    ("jsgf", r"^[ \t]*#(?i:JSGF)"),
)
_OTHER_FORMATS = {
    "a Rasa training file": r"^(?:nlu:|## intent:|- intent:)|\A\s*\{\s*\"rasa_nlu_data\"",
    "an Alexa interaction model": r'\A\s*\{\s*"(?:interactionModel|languageModel)"',
    "a Rhasspy sentences.ini": r"\A(?:\s*[#;].*\n)*\s*\[[A-Za-z][\w:-]*\][ \t]*\n",
    "a Nuance GSL grammar": r"\A\s*;GSL",
    "a BNF grammar": r"\A\s*#BNF|^[ \t]*<?[\w-]+>?[ \t]*::=",
    "a Sphinx FSG": r"^FSG_BEGIN\b",
    "a pocketsphinx keyword list": r"/\d+e[-+]?\d+/[ \t]*$",
    "an ARPA n-gram": r"^\\data\\",
    "a Julius grammar": r"\bNS_B\b",
    "an OpenFst automaton": r"\A\s*(?:\d+[ \t]+\d+[ \t]+\S+[ \t]+\S.*\n){2}(?:\d.*\n)*?\d+(?:[ \t]+[-\d.e]+)?[ \t]*$",
}
# What a file with a missing or misspelt header would still show.
_SIGNS: tuple[tuple[Format, str], ...] = (
    ("yaml", r"""^ {0,8}["']?(?:intents|context|expansion_rules|lists|skip_words|data)["']?[ \t]*:"""),
    ("yaml", r"""\A\s*\{\s*["']|\A\s*\[\s*(?:["'\]]|\{\s*")"""),
    ("abnf", r"^[ \t]*(?:public|private|root)[ \t]+\$|^[ \t]*language[ \t]+[\w-]+[ \t]*;"),
    ("jsgf", r"^[ \t]*(?:(?:public[ \t]*)?<[^<>\n]+>\s{0,99}=|grammar[ \t]+[^\s;]+[ \t]*;)"),
    ("slf", r"^[ \t]*(?:VERSION|N|NODES|I|J)=\d"),
    ("htk", r"^[ \t]*\$[^\s=]+\s{0,99}=|\A\s*(?:\(|/\*)"),
)
REMEDY = "Write it as JSGF, SRGS, HTK, hassil or Rhino, or as one phrase a line"


def read_grammar_text(path: Pathlike) -> str:
    """Return a file's text, in the encoding that its header declares or else UTF-8."""
    data = read_bytes(path)
    declared = _DECLARED.match(data)
    return decode_text(data, path, declared[1].decode() if declared else "utf-8")


def detect_format(text: str, path: Pathlike) -> Format:
    """Return the format to read a text in, or refuse a text that is in another tool's."""
    if found := _first(_HEADERS, text):
        return found
    for name, sign in _OTHER_FORMATS.items():
        if other := re.search(sign, text[:20_000], re.MULTILINE):
            place = Place(str(path), text.count("\n", 0, other.end() - 1) + 1, 1)
            raise K2garbError(f"This is {name}, which k2garb does not read as a grammar", place, REMEDY)
    if line := first_pronunciation(text[:20_000]):
        cause = "This is a pronunciation dictionary, which k2garb does not read as a grammar"
        raise K2garbError(cause, Place(str(path), line, 1), "Give it as a lexicon, beside a grammar")
    is_yaml = plain_suffix(path) in (".yaml", ".yml", ".json") and re.search(r"^(?:- |\[|\S.*:(?:\s|$))", text, re.M)
    return _first(_SIGNS, text) or ("yaml" if is_yaml else "phrases")


def is_hassil(text: str, path: Pathlike) -> bool:
    """Tell whether a file is one of a set of hassil files, with or without sentences of its own."""
    key = r"""(?:^|[{{,])[ ]*["']?(?:{})["']?[ \t]*:"""
    if detect_format(text, path) != "yaml" or re.search(key.format("expressions"), text, re.MULTILINE):
        return False
    return bool(re.search(key.format("intents|lists|expansion_rules|skip_words|data"), text, re.MULTILINE))


def _first(signs: tuple[tuple[Format, str], ...], text: str) -> Format | None:
    return next((name for name, sign in signs if re.search(sign, text, re.MULTILINE)), None)
