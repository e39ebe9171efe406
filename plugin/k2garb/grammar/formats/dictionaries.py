"""Telling a pronunciation dictionary from a list of phrases."""

import re

_VOWEL = r"(?:A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HW])[012]?"
_CONSONANT = r"[BDFGKLMNPRSTVWYZ]|[CDHJSTZ]H|NG|SP|SIL"
_ARPABET = re.compile(rf"(?:(?:{_CONSONANT}) )*{_VOWEL}(?: (?:{_VOWEL}|{_CONSONANT}))*", re.IGNORECASE)
_IPA = re.compile(r"(?=.*[\u0250-\u02afæðŋθ])(?:[ˈˌ]?\S\S?ː?(?: |$)){2,}")
_NO_PHONE = re.compile(r"[01]\.\d+|\[.*]|\|")  # A probability, HTK's output symbol, or flashlight's end of a word.
_SAMPLE = 200


def first_pronunciation(text: str) -> int | None:
    """If most lines are a word and its phones or letters, return the number of the first such line."""
    lines = enumerate(text.split("\n", _SAMPLE)[:_SAMPLE], 1)
    rows = [(number, line.split()) for number, line in lines if line.strip() and not line.startswith(("#", ";;"))]
    entries = [(number, row) for number, row in rows if _is_entry(row)]
    is_dictionary = 2 * len(entries) > len(rows) and any(len(row) > 2 for _, row in entries)
    return entries[0][0] if is_dictionary else None


def _is_entry(row: list[str]) -> bool:
    word, phones = row[0], [each for each in row[1:] if not _NO_PHONE.fullmatch(each)]
    spelt = " ".join(phones)
    return spelt.lower() == " ".join(word.lower()) or bool(_ARPABET.fullmatch(spelt) or _IPA.fullmatch(spelt))
