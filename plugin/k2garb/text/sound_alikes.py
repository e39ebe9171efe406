"""Other ways to write the sound of an English word. Character models write rare words by ear."""

import re

_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"([^aeiou])\1", r"\1"),  # letter: leter
        (r"ch", "k"),  # chorus: korus
        (r"ch", "c"),
        (r"ck", "k"),
        (r"c(?=[eiy])", "s"),  # cinema: sinema
        (r"ph", "f"),
        (r"^wh", "h"),
        (r"^wh", "w"),
        (r"(?<=[^td])ed$", "e"),  # The ending is lost before the next word...
        (r"(?<=[^td])ed$", "t"),  # ...or is heard as in "mixt".
        (r"(?<=[sn])[td]$", ""),  # last: las
        (r"(?<=[^aeiou])e$", ""),
        (r"a$", "er"),  # sofa: sofer
    )
]
_SHORTEST = 4  # Letters. A shorter spelling is too often another word.


def sound_alikes(word: str) -> list[str]:
    """Return the spellings that differ from ``word`` by one rule."""
    found = dict.fromkeys(pattern.sub(replacement, word) for pattern, replacement in _RULES)
    return [
        other for other in found if other != word and len(other) >= _SHORTEST - 1 and len(word) >= _SHORTEST
    ]
