"""How each kind of text that the commands write begins, so that an output replaces only its own kind."""

import os
import re
from itertools import islice

from k2garb.files import Pathlike, other_kind, read_lines

_FIRST_LINES = 20
_WORD = r"[^\s|=;,#(){}\[\]\"]+"
_KINDS = {
    "arpa": ("an ARPA n-gram", r"\\data\\"),
    "ctm": ("a ctm", r"(?:\S+ \S+ -?\d+\.\d+ -?\d+\.\d+ .*\n)+\Z"),
    "errs": ("icefall's errs", r"%WER = "),
    "html": ("an HTML page", r"(?i)\s*<!doctype html>"),
    "recogs": ("icefall's recogs", r".*:\tref=\["),
    "rescored": ("rescored lists", r'\{"id": .*(?:"old_score": |"alternatives": \[])'),
    "sentences": ("plain sentences", rf"(?:{_WORD}(?: {_WORD})*\n)+\Z"),
    "svg": ("an SVG picture", r"<svg "),
    "trn": ("a trn", r"(?:.* \([^\s()]*\)\n)+\Z"),
}


def check_same_kind(output: Pathlike | None, kind: str) -> None:
    """Refuse to replace a file that is not of this kind. None stands for an option not given."""
    if output is None or not os.path.isfile(output):
        return
    name, shape = _KINDS[kind]
    lines = list(islice((line for line in read_lines(output) if str(line).strip()), _FIRST_LINES))
    is_text = all(isinstance(line, str) for line in lines)
    if lines and not (is_text and re.match(shape, "".join(f"{line}\n" for line in lines))):
        raise other_kind(output, name)
