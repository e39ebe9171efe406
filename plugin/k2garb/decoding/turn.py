"""One hypothesis with its language and settings: what every step of the decision looks things up in."""

from functools import cached_property, lru_cache

from k2garb.decoding.evidence import Evidence
from k2garb.decoding.hypothesis import Hypothesis, texts
from k2garb.decoding.phrases import find_phrases
from k2garb.language.language import Language
from k2garb.locales import Phrase, find_locale
from k2garb.nlu.harmless import NOTHING, Harmless, harmless_words
from k2garb.settings import Settings
from k2garb.text.spoken import spoken_words


class TurnContext:
    """:param typed: the text as it was written, if the turn was not spoken."""

    def __init__(self, hypothesis: Hypothesis, language: Language, settings: Settings, typed: str = "") -> None:
        self.hypothesis, self.language, self.settings, self.typed = hypothesis, language, settings, typed
        self.greedy = hypothesis.greedy
        self.greedy_texts = texts(self.greedy)
        self.locale = find_locale(language.locale)
        self.phrases = find_phrases(self.greedy, settings.phrase_pause, self.locale, language.grammar)
        self.phrase_of = [phrase for phrase in self.phrases for _ in phrase]
        self.evidence = Evidence(hypothesis, language, self.locale)

    @property
    def is_typed(self) -> bool:
        return self.hypothesis.scorer is None

    @cached_property
    def harmless(self) -> Harmless:
        """The locale's harmless words, with the user's own, the learnt ones, and the grammar's skip words and name."""
        grammar, code = self.language.grammar, self.language.locale
        anywhere = _spoken(self.settings.harmless_words, code) + (grammar.skip_words if grammar else ())
        address = _spoken((grammar.name.replace("_", " "),), code) if grammar and grammar.name else ()
        return harmless_words(self.locale, anywhere, (*self.language.harmless, *address))

    def harmless_for(self, intent: str | None) -> Harmless:
        return NOTHING if self.settings.extra_words_for(intent) == "none" else self.harmless

    def allows_side_talk(self, intent: str | None) -> bool:
        """Without the locale's table, there is no telling whether side talk takes the command back."""
        return self.locale.has_table and self.settings.extra_words_for(intent) != "none"


@lru_cache(maxsize=64)
def _spoken(phrases: tuple[str, ...], locale: str) -> tuple[Phrase, ...]:
    return tuple(tuple(spoken_words(phrase, locale)) for phrase in phrases)
