"""sclite's notation: ``{ a / b c / @ }`` for alternatives, and ``word;tag``."""

import re

from k2garb.errors import K2garbError, Place

# No text that is read holds a NUL, so these cannot collide with words.
OPEN, OR, CLOSE, NOTHING = "\0open", "\0or", "\0close", "\0nothing"
MARKS = (OPEN, OR, CLOSE, NOTHING)
WRITTEN_MARKS = ("{", "/", "}", "@")

_BRACES = re.compile(r"([{/}])")
_SPACE = re.compile(r"\s")
_UNTAGGED = re.compile(r"(?:\\;|[^;])*")


def parse_markup(text: str, place: Place) -> str:
    """Return the text with ``MARKS`` for alternations.

    Outside an alternation ``/`` and ``}`` are letters, and so are braces that open inside a word, as in ``n^{o}``.
    """
    parts: list[str] = []
    depth = in_word = 0
    after_letter = False
    for part in _BRACES.split(text):
        if (part == "{" and after_letter) or (in_word and part in ("{", "/", "}")):
            in_word += (part == "{") - (part == "}")
        elif part == "{":
            depth += 1
            part = f" {OPEN} "
        elif depth and part in ("/", "}"):
            if parts[-2].strip() in (OPEN, OR) and not parts[-1].strip():
                raise K2garbError("An alternative is empty", place, "Write @ for no words, as in { uh / @ }")
            depth -= part == "}"
            part = f" {OR if part == '/' else CLOSE} "
        if part:
            after_letter = not part[-1].isspace()
            in_word = 0 if _SPACE.search(part) else in_word
        parts.append(part)
    if depth:
        raise K2garbError("A { is not closed", place, "Write alternatives as { a / b }")
    return "".join(parts)


def untag(token: str) -> str:
    """Return the word that sclite reads in a token: without its tags, its escapes and a final ``*``."""
    if ";" in token or "\\" in token:
        token = _UNTAGGED.findall(token)[0].replace("\\", "")
    token = token[:-1] if len(token) > 1 and token.endswith("*") else token
    return NOTHING if token == "@" else token


def first_reading(text: str) -> list[str]:
    """Return the words of a parsed text, taking the first branch of each alternation."""
    words = []
    past_first: list[bool] = []
    for token in map(untag, text.split()):
        if token == OPEN:
            past_first.append(bool(past_first) and past_first[-1])
        elif token == OR:
            past_first[-1] = True
        elif token == CLOSE:
            past_first.pop()
        elif token != NOTHING and not (past_first and past_first[-1]):
            words.append(token)
    return words
