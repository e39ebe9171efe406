"""Giving a value of an open slot the form in which it was typed."""

from typing import Any

from k2garb.text.spoken import spoken_words

_PUNCTUATION = ".,;:!?\"'“”‘’()"


def as_typed(value: Any, text: str, locale: str) -> Any:
    """Return a value as it stands in a typed sentence, such as "Jan. 28", unless only its case differs there."""
    if isinstance(value, list):
        return [as_typed(each, text, locale) for each in value]
    if not isinstance(value, str):
        return value
    wanted, tokens = spoken_words(value, locale), text.split()
    readings = [spoken_words(token, locale) for token in tokens]
    for start in (start for start, reading in enumerate(readings) if reading):
        said, end = list(readings[start]), start + 1
        while len(said) < len(wanted) and end < len(tokens):
            said += readings[end]
            end += 1
        if said == wanted:
            typed = " ".join(tokens[start:end]).strip(_PUNCTUATION)
            return value if typed.casefold() == value.casefold() else typed
    return value
