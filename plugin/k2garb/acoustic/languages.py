"""Which languages the well-known models speak, and so which model a locale gets by default."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.locales import find_locale

DEFAULT_MODEL = "nvidia/parakeet-ctc-0.6b"
MULTILINGUAL_MODEL = "nvidia/parakeet-tdt-0.6b-v3"

_EUROPEAN = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"
_LANGUAGES = {
    re.escape(MULTILINGUAL_MODEL): _EUROPEAN.split(),
    r"nvidia/parakeet-((ctc|rnnt)-(0\.6|1\.1)b|tdt-(0\.6b-v2|1\.1b))": ["en"],
    r"facebook/(wav2vec2|hubert|data2vec-audio)-[\w-]*(960h|ls960)[\w-]*": ["en"],
}


def default_model(locale: str) -> str:
    """Return the name of the model for a locale."""
    code = find_locale(locale).code
    if code in spoken_languages(MULTILINGUAL_MODEL):
        return DEFAULT_MODEL if code == "en" else MULTILINGUAL_MODEL
    remedy = f"Give one that does with --model, or one of the locales {_EUROPEAN.replace(' ', ', ')}"
    raise K2garbError(f"No default model speaks the locale {locale!r}", remedy=remedy)


def check_locale(name: str | None, locale: str) -> None:
    """Refuse a model that is known not to speak a locale. A model's own files do not say what it speaks."""
    code, spoken = find_locale(locale).code, spoken_languages(name or "")
    if name and spoken and code not in spoken:
        has_default = code in spoken_languages(MULTILINGUAL_MODEL)
        remedy = f"Leave out --model, to use {MULTILINGUAL_MODEL}" if has_default else "Give a model that speaks it"
        cause = f"The language's locale is {locale!r}, and the model speaks only {', '.join(spoken)}"
        raise K2garbError(cause, Place(name), remedy)


def spoken_languages(name: str) -> list[str]:
    """Return the codes of a model's languages; none if they are not known."""
    return next((codes for pattern, codes in _LANGUAGES.items() if re.fullmatch(pattern, name)), [])
