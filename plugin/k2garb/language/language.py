"""A language: all that recognition needs apart from the acoustic model. It is stored as one file."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, atomic_path
from k2garb.fsa import Fsa, optimize
from k2garb.grammar import Grammar
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.mixture import GrammarModel, LanguageModel
from k2garb.lm.rescoring import Rescorer
from k2garb.lm.states import State, known_state, state_name
from k2garb.lm.stored import fsa_from_json, fsa_to_json, model_from_json, model_to_json, state_from_json, state_to_json
from k2garb.lm.training.from_grammar import renewed_classes
from k2garb.nlu.robust_parser import Interpreter, Parse, best_parse
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon

FORMAT_VERSION = 1
FILE_NAME = "language.npz"

_GRAMMAR_SUBWORD = {"word_bonus": 1.5, "command_penalty": 3.5}
"""A word of one token is dropped whole, where letters would leave a trace. A command's first word gains nothing."""


@dataclass(frozen=True, eq=False)
class Language:
    """A word automaton for the search, and the grammar or classes that give its sentences a meaning.

    :param model: the language model, unless the language is a strict grammar.
    :param first_pass: the smaller model that ``fsa`` holds, if ``model`` is only for rescoring.
    :param rescored: how many hypotheses it then rescores.
    :param intent: the intent of every command, where there is no grammar.
    :param written: where words outside the grammar were first written, if that is known.
    :param report: what the build chose.
    :param tuned: for each acoustic model's name, the changes to ``settings`` that ``k2garb tune`` chose.
    :param subword: the changes to ``settings`` for a model whose tokens are subwords.
    :param dialogue: what each dialogue state adds.
    :param roots: in a state's model, the grammar's rules that have the first claim to a sentence.
    """

    fsa: Fsa
    grammar: Grammar | None = None
    lexicon: Lexicon = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    model: LanguageModel | None = None
    first_pass: LanguageModel | None = None
    rescored: int = 25
    intent: str | None = None
    written: Mapping[str, Place] = field(default_factory=dict)
    report: Mapping[str, Any] = field(default_factory=dict)
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    dialogue: Mapping[str, State] = field(default_factory=dict)
    roots: Sequence[str] = ()
    subword: Mapping[str, Any] = field(default_factory=dict)
    _made: dict[str, "Language"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_grammar(cls, grammar: Grammar, lexicon: Lexicon | None = None) -> "Language":
        """Return the language of exactly the grammar's sentences."""
        return cls(optimize(grammar.to_fsa()), grammar, lexicon or {}, subword=_GRAMMAR_SUBWORD)

    @classmethod
    def from_model(cls, model: LanguageModel, first_pass: LanguageModel | None = None, **rest: Any) -> "Language":
        """Return the language of a model. ``rest`` are further fields."""
        searched = (first_pass or model).within_budget()
        return cls(searched.to_fsa(), model=model, first_pass=None if searched is model else searched, **rest)

    @property
    def places(self) -> Mapping[str, Place]:
        """Where each word was first written, if that is known."""
        return {**self.written, **self.grammar.words} if self.grammar else self.written

    def settings_for(self, model: str | None, subword: bool) -> Settings:
        """Return the settings for an acoustic model, given its name and whether its tokens are subwords."""
        return self.settings.updated(self.subword if subword else {}).updated(self.tuned.get(model or "", {}))

    @property
    def states(self) -> tuple[str, ...]:
        """The dialogue states that have a language of their own."""
        return tuple(self.dialogue)

    def for_state(self, state: str | None, pen: bool = False) -> "Language":
        """Return the language of a dialogue state, made once: the same object each time.

        With ``pen`` it is that of ``STATE+pen``, if there is one. For an unknown state it is this language.
        """
        name = known_state(state_name(state, pen), self.dialogue)
        if name is None:
            return self
        return self._made.get(name) or self._made.setdefault(name, self._of_state(self.dialogue[name]))

    def _of_state(self, state: State) -> "Language":
        if self.model is None:
            assert self.grammar
            grammar = self.grammar.with_roots(state.roots) if state.roots else self.grammar
            return replace(self, fsa=optimize(grammar.to_fsa()), grammar=grammar, dialogue={})
        first_pass = self.first_pass and state.model(self.first_pass, self.grammar)
        return self._with_model(state.model(self.model, self.grammar), first_pass, roots=state.roots, dialogue={})

    def _with_model(self, model: LanguageModel, first_pass: LanguageModel | None, **changes: Any) -> "Language":
        new = self.from_model(model, first_pass)
        return replace(self, fsa=new.fsa, model=new.model, first_pass=new.first_pass, **changes)

    def with_lists(self, lists: Mapping[str, Sequence[str]]) -> "Language":
        """Return a copy in which the rules and classes of these names hold these values, in every state."""
        if self.model is None:
            if self.grammar is None:
                raise K2garbError("This language has no lists to replace", remedy="Build it with a grammar")
            grammar = self.grammar.with_lists(lists)
            return replace(self, fsa=optimize(grammar.to_fsa()), grammar=grammar)
        rules = {n: values for n, values in lists.items() if self.grammar and n in self.grammar.rule_names}
        changed = self.grammar.with_lists(rules) if self.grammar and rules else None
        mixed = any(isinstance(part, GrammarModel) for part in self.model.parts)
        parts = renewed_classes(self.model.classes, lists, changed, mixed), changed
        first_pass = self.first_pass and self.first_pass.with_parts(*parts)
        return self._with_model(self.model.with_parts(*parts), first_pass, grammar=changed or self.grammar)

    def parse(self, words: Sequence[str], heard: Sequence[str | None]) -> Parse:
        """Return the commands in recognised words. ``heard`` has, beside each ``GARB``, the text under it."""
        if self.model:
            return best_parse(self._interpreters, words, heard)
        commands = self.grammar.segment(words, heard) if self.grammar else None
        return Parse(commands or (), commands is not None)

    @cached_property
    def _interpreters(self) -> list[Interpreter]:
        main = self.model.parts[0] if self.model else None
        own = [self.grammar.with_roots(self.roots)] if self.grammar and self.roots else []
        ngram = main if isinstance(main, ClassNgram) else None
        return [Interpreter(grammar, ngram, self.intent) for grammar in (*own, self.grammar)]

    def nbest_needed(self) -> int:
        """Return how many hypotheses :meth:`rescore` wants."""
        return self.rescored if self.first_pass else 1

    def rescore(self, sentences: Sequence[Sequence[str]], settings: Settings) -> Sequence[float]:
        """Return what a second pass adds to each sentence's cost."""
        if not (self.model and self.first_pass):
            return [0.0] * len(sentences)
        return list(-Rescorer(self.model, self.first_pass, settings.lm_scale).gains(sentences))

    def save(self, folder: Pathlike) -> None:
        """Write ``folder/language.npz`` atomically. Other files in the folder stay."""
        arrays: dict[str, Any] = {}

        def put(array: Array) -> str:
            arrays[name := str(len(arrays))] = array
            return name

        header = {
            "version": FORMAT_VERSION,
            "fsa": fsa_to_json(self.fsa, put),
            "grammar": self.grammar and self.grammar.to_dict(),
            "settings": self.settings.changes(),
            "model": self.model and model_to_json(self.model, put),
            "first_pass": self.first_pass and model_to_json(self.first_pass, put),
            "dialogue": {name: state_to_json(state, put) for name, state in self.dialogue.items()},
            "roots": self.roots,
            "subword": self.subword,
            **{name: getattr(self, name) for name in ("lexicon", "rescored", "intent", "written", "report", "tuned")},
        }
        with atomic_path(Path(folder) / FILE_NAME) as scratch:
            np.savez(scratch, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, folder: Pathlike) -> "Language":
        """Read what :meth:`save` wrote."""
        place = Place(str(Path(folder) / FILE_NAME))
        try:
            with np.load(place.path) as stored:
                header = json.loads(stored["header"].tobytes())
                if header["version"] != FORMAT_VERSION:
                    raise K2garbError(f"The format version is {header['version']}", place, "Upgrade k2garb")
                return cls(
                    fsa_from_json(header["fsa"], stored.__getitem__),
                    header["grammar"] and Grammar.from_dict(header["grammar"]),
                    header["lexicon"],
                    Settings().updated(header["settings"], place),
                    header["model"] and model_from_json(header["model"], stored.__getitem__),
                    header["first_pass"] and model_from_json(header["first_pass"], stored.__getitem__),
                    header["rescored"],
                    header["intent"],
                    {word: Place(*where) for word, where in header["written"].items()},
                    header["report"],
                    header["tuned"],
                    {name: state_from_json(state, stored.__getitem__) for name, state in header["dialogue"].items()},
                    header["roots"],
                    header["subword"],
                )
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            cause = f"Cannot read a language: {getattr(error, 'strerror', None) or 'the file is damaged'}"
            raise K2garbError(cause, place, "Make one with k2garb build") from error
