"""The words of each locale that matter around a command. A locale is one TOML file in this folder."""

from k2garb.locales.locale import Locale, find_locale
from k2garb.locales.phrases import Phrase, Phrases

__all__ = ["Locale", "Phrase", "Phrases", "find_locale"]
