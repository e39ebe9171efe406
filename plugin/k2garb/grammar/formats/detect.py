"""Telling a grammar's encoding and format from its content."""

import re
from typing import Literal

from k2garb.files import decode_text

Format = Literal["jsgf", "abnf", "xml", "htk", "slf", "yaml", "phrases"]

_DECLARED = re.compile(rb"""\s*(?:#(?:JSGF|ABNF) +\S*\d +|<\?xml[^>]*encoding *= *["'])([\w.:-]+)""")

# Headers come first. Then what a file with a missing or misspelt header would still show.
_SIGNS: tuple[tuple[Format, str], ...] = (
    ("xml", r"\A\s*<(?:\?xml|!--|!DOCTYPE|(?:\w+:)?grammar\b(?!> *=))"),
    ("abnf", r"^[ \t]*#ABNF"),
    ("jsgf", r"^[ \t]*#(?i:JSGF)"),
    ("yaml", r"""^ {0,8}["']?(?:intents|context|expansion_rules|lists)["']?[ \t]*:|\A\s*\{\s*["']"""),
    ("abnf", r"^[ \t]*(?:public|private|root)[ \t]+\$|^[ \t]*language[ \t]+[\w-]+[ \t]*;"),
    ("jsgf", r"^[ \t]*(?:(?:public[ \t]*)?<[^<>\n]+>\s{0,99}=|grammar[ \t]+[^\s;]+[ \t]*;)"),
    ("slf", r"^[ \t]*(?:VERSION|N|NODES|I|J)=\d"),
    ("htk", r"^[ \t]*\$[^\s=]+\s{0,99}=|\A\s*(?:\(|/\*)"),
)


def decode_grammar(data: bytes, path: str) -> str:
    """Decode by the byte-order mark, else by the header's encoding, else as UTF-8."""
    declared = _DECLARED.match(data)
    # A header that can be read as ASCII is not in UTF-16, whatever it says.
    if declared and not declared[1].upper().startswith(b"UTF-16"):
        return decode_text(data, path, declared[1].decode())
    if data.startswith(b"#ABNF"):
        # SRGS lets comments and meta declarations hold any bytes. The reader refuses them anywhere else.
        data = data.decode(errors="replace").encode()
    return decode_text(data, path)


def detect_format(text: str) -> Format:
    return next((name for name, sign in _SIGNS if re.search(sign, text, re.MULTILINE)), "phrases")
