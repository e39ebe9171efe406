"""A model for the ``lm`` commands, from a stored language or an ARPA file; and writing one as ARPA."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.building.class_files import read_classes
from k2garb.building.texts import TextReader, Turns
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, write_text
from k2garb.language.kinds import NgramMixture, StrictGrammar
from k2garb.language.language import Language
from k2garb.language.storage import FILE_NAME
from k2garb.lm.arpa import read_arpa, write_arpa
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.evaluation import Perplexity, perplexity
from k2garb.lm.imported import as_spoken
from k2garb.lm.mixture import GrammarModel, LanguageModel, Scorer
from k2garb.lm.sentences import Sentences
from k2garb.lm.states import state_name
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train


class Models:
    """A general model, those of its dialogue states, and the reader that gives text the same words."""

    def __init__(self, general: LanguageModel, reader: TextReader, language: Language | None = None) -> None:
        self.general, self.reader, self._language = general, reader, language
        self._of_states: dict[str, LanguageModel] = {}

    @classmethod
    def of(cls, language: Language, place: Place | None = None) -> "Models":
        match language.kind:
            case NgramMixture(model=model):
                pass
            case StrictGrammar(grammar):
                model = LanguageModel((GrammarModel.of(grammar),))
            case _:
                raise K2garbError("An imported G is no probability model", place, "Give its ARPA file")
        names = [each.name for each in model.classes.values()]
        return cls(model, TextReader(names, language.locale), language)

    @classmethod
    def load(cls, path: Pathlike, classes: Iterable[Pathlike] = (), locale: str = "en") -> "Models":
        """Read a stored language, or an ARPA file with its classes and in a locale."""
        defined, place = read_classes(classes, locale), Place(str(path))
        if Path(path).is_dir() or Path(path).name == FILE_NAME:
            if defined:
                raise K2garbError("A stored language has its own classes", place, "Leave out --classes")
            return cls.of(Language.load(Path(path) if Path(path).is_dir() else Path(path).parent), place)
        ngram = read_arpa(path)
        if not defined:
            return cls(LanguageModel((ClassNgram(ngram),)), TextReader(locale=locale, as_written=ngram.words))
        names = [each.name for each in defined.values()]
        return cls(LanguageModel((as_spoken(ngram, defined, place, locale),)), TextReader(names, locale))

    def for_state(self, state: str | None) -> LanguageModel:
        """Return a state's model, with no graph. Unknown states are as for :meth:`Language.resolve_state`."""
        language = self._language
        name = language.resolve_state(state) if language else None
        if language is None or name is None:
            return self.general
        if name not in self._of_states:
            own = language.dialogue[name]
            if isinstance(language.kind, StrictGrammar):
                self._of_states[name] = LanguageModel((GrammarModel.of(language.kind.grammar, own.roots),))
            else:
                self._of_states[name] = own.model(self.general, language.grammar)
        return self._of_states[name]

    def in_states(self, states: Sequence[str | None]) -> Scorer:
        """Return what scores a text whose sentences are in these states, one each."""
        return _ByState([self.for_state(state) for state in states])

    def perplexity(self, turns: Turns) -> Perplexity:
        """Score each turn in its own state."""
        return perplexity(self.in_states(turns.states), turns.text)


def state_scores(
    language: Language, texts: Sequence[str], contexts: Sequence[tuple[str | None, bool]]
) -> tuple[Array, Array, Array]:
    """Score written texts, each in its dialogue state and with or without the pen.

    Return each one's natural-log probability, its number of words with ``</s>``, and how many are unknown.
    A text with no words counts for nothing, as in training.
    """
    models = Models.of(language)
    text = models.reader.sentences(texts)
    scores, unknown = models.in_states([state_name(*each) for each in contexts]).score(text)
    words = np.diff(text.bounds) - 1
    return (
        np.where(words > 1, scores, 0),
        np.where(words > 1, words, 0),
        np.bincount(text.sentence_of[unknown], minlength=len(text)),
    )


class _ByState(NamedTuple):
    models: list[LanguageModel]

    def score(self, text: Sentences) -> tuple[Array, Array]:
        numbers: dict[LanguageModel, int] = {}
        chosen = np.array([numbers.setdefault(model, len(numbers)) for model in self.models])
        scores, unknown = np.zeros(len(text)), np.zeros(len(text.tokens), bool)
        for model, number in numbers.items():
            rows = chosen == number
            scores[rows], unknown[rows[text.sentence_of]] = model.score(text.select(np.flatnonzero(rows)))
        return scores, unknown


def export_arpa(language: Language, path: Pathlike) -> list[Path]:
    """Write a language's main n-gram and, beside it in SRILM's format, any classes. Return the files.

    A strict grammar gives its trigram.
    """
    model = language.kind.model if isinstance(language.kind, NgramMixture) else None
    if model is None and language.grammar:
        model = train(TrainingData(grammar=language.grammar), Options(lm="ngram")).model
    main = model.parts[0] if model else None
    if not isinstance(main, ClassNgram):
        raise K2garbError("The language has no n-gram", remedy="Build it from a grammar, text or ARPA file")
    lines = []
    for token, each in main.classes.items():
        if each.phrases is None:
            remedy = "Build with --lm ngram and without that class"
            raise K2garbError(f"The class {each.name} has too many members to list", remedy=remedy)
        lines += [f"{token} {prob:#.7g} {' '.join(phrase)}\n" for phrase, prob in each.phrases.items()]
    beside = Path(str(path).removesuffix(".gz")).with_suffix(".classes")
    if lines:
        _check_classes_file(beside, Path(path))
    write_arpa(main.ngram, path)
    if not lines:
        return [Path(path)]
    write_text(beside, "".join(lines))
    return [Path(path), beside]


def _check_classes_file(classes: Path, arpa: Path) -> None:
    """Only the classes of an earlier export are replaced, and those have their ARPA file beside them."""
    if classes == arpa or (classes.exists() and not arpa.exists()):
        raise K2garbError("The model's classes would overwrite this file", Place(str(classes)), "Give -o another name")
