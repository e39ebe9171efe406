"""The three kinds of language. Each knows where its sentences come from, and what they mean."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from k2garb.fsa import Fsa, optimize
from k2garb.grammar import Grammar
from k2garb.grammar.lists import Entries, list_entries
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import class_token
from k2garb.lm.mixture import GrammarModel, LanguageModel
from k2garb.lm.states import State
from k2garb.lm.training.from_grammar import renewed_classes
from k2garb.locales import find_locale
from k2garb.nlu.parser import Domain, Parse, Parser
from k2garb.nlu.robust_parser import Interpreter, best_parse

Lists = Mapping[str, Entries]
"""For the name of each rule or class, its members; or a mapping from each member to its value."""


@dataclass(frozen=True)
class ImportedG:
    """A finished word automaton. Its sentences have no meaning, and it has no states or lists."""

    grammar = None

    def parse(self, words: Sequence[str], heard: Sequence[str | None]) -> Parse:
        return Parse((), False)


@dataclass(frozen=True, eq=False)
class StrictGrammar:
    """Exactly the sentences of a grammar."""

    grammar: Grammar

    def to_fsa(self) -> Fsa:
        return optimize(self.grammar.to_fsa())

    def in_state(self, state: State) -> "StrictGrammar":
        return StrictGrammar(self.grammar.with_roots(state.roots)) if state.roots else self

    def with_lists(self, lists: Lists) -> "StrictGrammar":
        return StrictGrammar(self.grammar.with_lists(lists))

    def parse(self, words: Sequence[str], heard: Sequence[str | None]) -> Parse:
        commands = self.grammar.segment(words, heard)
        return Parse(commands or (), commands is not None)


@dataclass(frozen=True, eq=False)
class NgramMixture:
    """An n-gram, or a mixture of n-grams and a grammar, in which any words may follow each other.

    :param first_pass: the smaller model that is searched, if ``model`` is only for rescoring.
    :param rescored: how many hypotheses it then rescores.
    :param intent: the intent of every command, where there is no grammar.
    :param roots: in a state's model, the grammar's rules that have the first claim to a sentence.
    :param parser: finds the meaning of words that are no sentence of the grammar.
    :param labelled_intents: those of the turns that it learnt from.
    :param replaced: the rules and classes whose members were given after it was built.
    """

    model: LanguageModel
    first_pass: LanguageModel | None = None
    rescored: int = 25
    grammar: Grammar | None = None
    intent: str | None = None
    roots: Sequence[str] = ()
    locale: str = "en"
    parser: Parser | None = None
    labelled_intents: Sequence[str] = ()
    replaced: Sequence[str] = ()

    def domain(self, derived: Collection[str] = ()) -> Domain:
        """Return what a parser is trained on, beside labelled turns."""
        lists = [each for each in self.model.classes.values() if each.values is not None]
        return Domain(self.grammar, lists, find_locale(self.locale), derived)

    def within_budget(self) -> "NgramMixture":
        """Return the mixture with a smaller first pass, if its graph would copy a long class too often."""
        searched = (self.first_pass or self.model).within_budget()
        return replace(self, first_pass=None if searched is self.model else searched)

    def to_fsa(self) -> Fsa:
        return (self.first_pass or self.model).to_fsa()

    def in_state(self, state: State) -> "NgramMixture":
        first_pass = self.first_pass and state.model(self.first_pass, self.grammar)
        model = state.model(self.model, self.grammar)
        return replace(self, model=model, first_pass=first_pass, roots=state.roots).within_budget()

    def with_lists(self, lists: Lists) -> "NgramMixture":
        is_ignored = self.grammar.ignores_list if self.grammar else lambda name: False
        lists = {
            name: list_entries(values, name)
            for name, values in lists.items()
            if class_token(name) in self.model.classes or not is_ignored(name)
        }
        rules = {name: values for name, values in lists.items() if self.grammar and name in self.grammar.rule_names}
        changed = self.grammar.with_lists(rules) if self.grammar and rules else None
        mixed = any(isinstance(part, GrammarModel) for part in self.model.parts)
        classes = renewed_classes(self.model.classes, lists, changed, mixed, self.locale)
        return replace(
            self,
            model=self.model.with_parts(classes, changed),
            first_pass=self.first_pass and self.first_pass.with_parts(classes, changed),
            grammar=changed or self.grammar,
            replaced=sorted({*self.replaced, *lists}),
        ).within_budget()

    def parse(self, words: Sequence[str], heard: Sequence[str | None]) -> Parse:
        for strict in self._only_sentences:
            if (parse := strict.parse(words, heard)).in_grammar:
                return parse
        return Parse((), False) if self._only_sentences else best_parse(self._interpreters, words, heard)

    @cached_property
    def _grammars(self) -> list[Grammar | None]:
        """The state's own sentences come before all the others."""
        own = [self.grammar.with_roots(self.roots)] if self.grammar and self.roots else []
        return [*own, self.grammar]

    @cached_property
    def _only_sentences(self) -> list[StrictGrammar]:
        """A grammar's conditions hold only for its whole sentences: a looser reading could unlock a door."""
        has_conditions = self.grammar and self.grammar.has_conditions
        return [StrictGrammar(grammar) for grammar in self._grammars if grammar] if has_conditions else []

    @cached_property
    def _interpreters(self) -> list[Interpreter]:
        main, locale = self.model.parts[0], find_locale(self.locale)
        ngram = main if isinstance(main, ClassNgram) else None
        return [
            Interpreter(grammar, ngram, self.intent, self.parser, locale, self.replaced) for grammar in self._grammars
        ]


Kind = ImportedG | StrictGrammar | NgramMixture
