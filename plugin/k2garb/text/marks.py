"""Transcribers' marks: sounds, unclear speech, fragments and filled pauses."""

import re
from collections.abc import Collection, Container, Iterable

from k2garb.locales.writing import find_writing
from k2garb.result import GARB

FILLED_PAUSES = frozenset(("ah", "eh", "ehm", "er", "erm", "hm", "hmm", "mm", "mmm", "uh", "uhh", "uhm", "um", "umm"))

_UNCLEAR = r"unk|oov|unintelligible|inaudible|indistinct|unclear|foreign|spoken_noise|spn|garbage|x{1,3}|\?+"
_SOUND = (
    r"/?s|sil|silence|(?:long |short )?pause|\w*[ _-]?noises?|laugh\w*|cough\w*|breath\w*|sigh\w*|\w*smack|"
    r"click|music|applause|static|no speech|loud\w*|disfluency"
)
_KNOWN = re.compile(f"(?P<unclear>{_UNCLEAR})|{_SOUND}", re.IGNORECASE)
_MARK = re.compile(
    r"""\[(?P<square>[^][]*)] | \{(?P<curly>[^{}]*)} | \+\+(?P<plus>\S+)\+\+
    | <(?P<angle>[^<>]*)> | \*(?P<star>[^*]+)\*
    | \(\((?P<guess>[^()]*)\)\) | \((?P<round>[^()]*)\)
    | (?<!\S) (?P<fragment> (?:[^\W\d][\w']*-+ | -[^\W\d][\w']* | %[^\W\d]+) [,.]? ) (?!\S)""",
    re.VERBOSE,
)
MARK_SIGNS = "[{<(*+%-"
"""Text with none of these characters has no marks."""

_SIGN = re.compile(f"[{re.escape(MARK_SIGNS)}]")


def without_marks(text: str, speech: str = "", keep: Container[str] = ()) -> str:
    """Remove the marks for sounds, and put ``speech`` for those that stand for something said.

    Whatever is in square or curly brackets or ``++`` is a mark. Within round or angle brackets or asterisks,
    only the usual names are; ``((a guess))`` keeps its words. Fragments (``frag-``, ``-ment``), unclear
    speech and marked pauses (``%hesitation``) stand for something said.

    :param keep: marks to leave as they are, such as ``<city>``.

    >>> without_marks("[noise] to ber- berlin <unk>", GARB).split()
    ['to', 'GARB', 'berlin', 'GARB']
    """

    def replacement(mark: re.Match[str]) -> str:
        kind = mark.lastgroup
        name = mark[kind or 0].strip()
        known = _KNOWN.fullmatch(name)
        if mark[0] in keep:
            return mark[0]
        if kind == "fragment" or (known and known["unclear"]) or name.lower() in FILLED_PAUSES:
            return f" {speech} "
        if kind == "guess":
            return f" {name or speech} "
        return " " if known or kind in ("square", "curly", "plus") else mark[0]

    return _MARK.sub(replacement, text) if _SIGN.search(text) else text


def filled_pauses(language: str) -> Collection[str]:
    """Return a language's filled pauses. The English "um" is a word in German and in Portuguese."""
    return FILLED_PAUSES if language == "en" else find_writing(language).pauses


def pauses_as_garbage(words: Iterable[str], language: str = "en") -> list[str]:
    """Return spoken words with ``GARB`` for each filled pause."""
    pauses = filled_pauses(language)
    return [GARB if word in pauses else word for word in words]
