"""A language: all that recognition needs apart from the acoustic model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from k2garb.config.schema import OTHERS, suggestion
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.grammar import Grammar
from k2garb.language import defaults
from k2garb.language.contents import Contents
from k2garb.language.kinds import ImportedG, Lists, NgramMixture, StrictGrammar
from k2garb.language.storage import read_language, write_language
from k2garb.lm.rescoring import Rescorer
from k2garb.lm.states import PEN, known_state, state_name
from k2garb.nlu.parser import Parse, Parser
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon


@dataclass(frozen=True, eq=False)
class Language(Contents):
    """A word automaton for the search, and the grammar or classes that give its sentences a meaning."""

    @classmethod
    def of(cls, kind: StrictGrammar | NgramMixture, **fields: Any) -> "Language":
        """Compile a grammar or a model. ``fields`` are further fields of :class:`Contents`."""
        return cls(kind.to_fsa(), kind, **fields)

    @classmethod
    def from_grammar(cls, grammar: Grammar, lexicon: Lexicon | None = None) -> "Language":
        """Return the language of exactly the grammar's sentences."""
        locale = grammar.locale or "en"
        return cls.of(StrictGrammar(grammar), lexicon=lexicon or {}, locale=locale, subword=defaults.GRAMMAR_SUBWORD)

    @classmethod
    def load(cls, folder: Pathlike) -> "Language":
        """Read what :meth:`save` wrote."""
        return cls(**vars(read_language(folder)))

    def save(self, folder: Pathlike) -> None:
        """Write ``folder/language.npz`` atomically. Other files in the folder stay."""
        write_language(self, folder)

    @property
    def grammar(self) -> Grammar | None:
        return self.kind.grammar

    @property
    def is_ngram(self) -> bool:
        """Whether any words may follow each other, as they may not in a strict grammar."""
        return isinstance(self.kind, NgramMixture)

    @property
    def parser(self) -> Parser | None:
        """The learnt parser of sentences outside the grammar, if there is one."""
        return self.kind.parser if isinstance(self.kind, NgramMixture) else None

    @property
    def roots(self) -> Sequence[str]:
        """In a state's n-gram, the grammar's rules that have the first claim to a sentence."""
        return self.kind.roots if isinstance(self.kind, NgramMixture) else ()

    @property
    def places(self) -> Mapping[str, Place]:
        """Where each word was first written, if that is known."""
        return {**self.written, **self.grammar.words} if self.grammar else self.written

    @property
    def intents(self) -> list[str]:
        """The intents that a command may have."""
        intents: list[str | None] = [*self.grammar.intents] if self.grammar else []
        if isinstance(self.kind, NgramMixture):
            intents += [self.kind.intent, *self.kind.labelled_intents]
        return [intent for intent in dict.fromkeys(intents) if intent]

    def settings_for(self, model: str | None, subword: bool, changes: Mapping[str, Any] | None = None) -> Settings:
        """Return the settings for an acoustic model, given its name and whether its tokens are subwords.

        :param changes: the caller's own, which override all others.
        """
        settings = self.settings.updated(self.subword if subword else {}).updated(self.tuned.get(model or "", {}))
        self.check_intents(Settings().updated(changes or {}))
        return settings.updated(changes or {})

    def check_intents(self, settings: Settings) -> None:
        """Refuse settings for an intent that the language lacks."""
        for intent in () if isinstance(settings.extra_words, str) else settings.extra_words:
            if intent != OTHERS and intent not in self.intents:
                remedy = suggestion(intent, [*self.intents, OTHERS])
                raise K2garbError(f"extra_words names the intent {intent!r}, which the language lacks", remedy=remedy)

    @property
    def states(self) -> tuple[str, ...]:
        """The dialogue states that have a language of their own."""
        return tuple(self.dialogue)

    def resolve_state(self, state: str | None, pen: bool = False, *, required: bool = False) -> str | None:
        """Return which of :attr:`states` serves a turn, or None for the general language. Nothing is compiled.

        An unknown state is an error, since the general language enables every command. But where states were learnt
        from text, others are to be expected; and a language with no states passes over those that a corpus names.

        :param required: the caller chose this state, so that even a language with no states must have it.
        """
        if required and state == "":
            raise K2garbError("The dialogue state's name is empty", remedy="Name a state, or give None")
        name = known_state(state_name(state, pen), self.dialogue)
        if name is not None or state is None or state.removesuffix(PEN) == (self.state or "").removesuffix(PEN):
            return name
        plain = state.removesuffix(PEN)
        if plain + PEN in self.dialogue:
            return None
        is_misspelt = plain.strip().casefold() in map(str.casefold, self.dialogue)
        if is_misspelt or (not self.learnt_states and (self.dialogue or required)):
            remedy = suggestion(state, self.dialogue) if self.dialogue else "Declare it under 'states', and build again"
            raise K2garbError(f"The language has no dialogue state {state!r}", remedy=remedy)
        return None

    def for_state(self, state: str | None, pen: bool = False) -> "Language":
        """Return the language of a dialogue state, made once: the same object each time.

        With ``pen`` it is that of ``STATE+pen``, if there is one. Unknown states are as for :meth:`resolve_state`.
        """
        name = self.resolve_state(state, pen)
        if name is None or isinstance(self.kind, ImportedG):
            return self
        if name not in self._of_states:
            kind = self.kind.in_state(self.dialogue[name])
            self._of_states.setdefault(name, replace(self, fsa=kind.to_fsa(), kind=kind, dialogue={}, state=name))
        return self._of_states[name]

    @cached_property
    def _of_states(self) -> dict[str, "Language"]:
        return {}

    def with_lists(self, lists: Lists) -> "Language":
        """Return a copy in which the rules and classes of these names hold these values, in every state."""
        if isinstance(self.kind, ImportedG):
            raise K2garbError("This language has no lists to replace", remedy="Build it with a grammar")
        kind = self.kind.with_lists(lists)
        return replace(self, fsa=kind.to_fsa(), kind=kind)

    def parse(self, words: Sequence[str], heard: Sequence[str | None]) -> Parse:
        """Return the commands in recognised words. ``heard`` has, beside each ``GARB``, the text under it."""
        return self.kind.parse(words, heard)

    def nbest_needed(self) -> int:
        """Return how many hypotheses :meth:`rescore` wants."""
        return self.kind.rescored if isinstance(self.kind, NgramMixture) and self.kind.first_pass else 1

    def rescore(self, sentences: Sequence[Sequence[str]], settings: Settings) -> Sequence[float]:
        """Return what a second pass adds to each sentence's cost."""
        if not (isinstance(self.kind, NgramMixture) and self.kind.first_pass):
            return [0.0] * len(sentences)
        return list(-Rescorer(self.kind.model, self.kind.first_pass, settings.lm_scale).gains(sentences))
