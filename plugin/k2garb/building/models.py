"""A model for the ``lm`` commands, from a stored language or an ARPA file; and writing one as ARPA."""

from collections.abc import Iterable
from pathlib import Path

from k2garb.building.class_files import read_classes
from k2garb.building.texts import TextReader
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, write_text
from k2garb.graph.language import FILE_NAME, Language
from k2garb.lm.arpa import read_arpa, write_arpa
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.foreign import as_spoken
from k2garb.lm.material import Material
from k2garb.lm.model import GrammarModel, LanguageModel
from k2garb.lm.options import Options
from k2garb.lm.train import train


def load_model(path: Pathlike, classes: Iterable[Pathlike] = ()) -> tuple[LanguageModel, TextReader]:
    """Return a model, and the reader that gives text the same words.

    :param classes: those of an ARPA model.
    """
    defined = read_classes(classes)
    if Path(path).is_dir() or Path(path).name == FILE_NAME:
        if defined:
            raise K2garbError("A stored language has its own classes", Place(str(path)), "Leave out --classes")
        language = Language.load(Path(path) if Path(path).is_dir() else Path(path).parent)
        grammar = language.grammar
        model = language.model or (LanguageModel((GrammarModel(grammar.to_fsa()),)) if grammar else None)
        if model is None:
            raise K2garbError("An imported G is no probability model", Place(str(path)), "Give its ARPA file")
        names = [each.name for each in model.classes.values()]
        return model, TextReader(names, grammar.main_rule.language if grammar else "en")
    ngram = read_arpa(path)
    if not defined:
        return LanguageModel((ClassNgram(ngram),)), TextReader(as_written=ngram.words)
    model = LanguageModel((as_spoken(ngram, defined, Place(str(path))),))
    return model, TextReader([each.name for each in defined.values()])


def export_arpa(language: Language, path: Pathlike) -> list[Path]:
    """Write a language's main n-gram and, beside it in SRILM's format, any classes. Return the files.

    A strict grammar gives its trigram.
    """
    model = language.model
    if model is None and language.grammar:
        model = train(Material(grammar=language.grammar), Options(lm="ngram")).model
    main = model.parts[0] if model else None
    if not isinstance(main, ClassNgram):
        raise K2garbError("The language has no n-gram", remedy="Build it from a grammar, text or ARPA file")
    lines = []
    for token, each in main.classes.items():
        if each.phrases is None:
            remedy = "Build with --lm ngram and without that class"
            raise K2garbError(f"The class {each.name} has too many members to list", remedy=remedy)
        lines += [f"{token} {prob:#.7g} {' '.join(phrase)}\n" for phrase, prob in each.phrases.items()]
    write_arpa(main.ngram, path)
    if not lines:
        return [Path(path)]
    beside = Path(str(path).removesuffix(".gz")).with_suffix(".classes")
    write_text(beside, "".join(lines))
    return [Path(path), beside]
