"""A language: all that recognition needs apart from the acoustic model. It is stored as one file in a folder."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, atomic_path
from k2garb.fsa import Fsa, optimize
from k2garb.grammar import Grammar, Match
from k2garb.settings import Settings
from k2garb.text.lexicon import Lexicon

FORMAT_VERSION = 1
FILE_NAME = "language.npz"
_FSA_ARRAYS = ("src", "dst", "label", "cost", "final")


class Parse(NamedTuple):
    """What some words mean.

    :param commands: the first word, the word after the last, and the meaning of each command.
    :param in_grammar: whether the words are nothing but sentences of the grammar.
    """

    commands: Sequence[tuple[int, int, Match]]
    in_grammar: bool


@dataclass(frozen=True, eq=False)
class Language:
    """A word automaton for the search, and the grammar that gives its sentences a meaning."""

    fsa: Fsa
    grammar: Grammar | None = None
    lexicon: Lexicon = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def from_grammar(cls, grammar: Grammar, lexicon: Lexicon | None = None) -> "Language":
        """Return the language of exactly the grammar's sentences."""
        return cls(optimize(grammar.to_fsa()), grammar, lexicon or {})

    @property
    def places(self) -> Mapping[str, Place]:
        """Where each word was first written, if that is known."""
        return self.grammar.words if self.grammar else {}

    def with_lists(self, lists: Mapping[str, Sequence[str]]) -> "Language":
        """Return a copy in which the rules of these names hold these values."""
        if self.grammar is None:
            raise K2garbError("This language has no lists to replace", remedy="Build it with a grammar")
        grammar = self.grammar.with_lists(lists)
        return replace(self, fsa=optimize(grammar.to_fsa()), grammar=grammar)

    def parse(self, words: Sequence[str], heard: Sequence[str | None]) -> Parse:
        """Return the commands in recognised words. ``heard`` has, beside each ``GARB``, the text under it."""
        commands = self.grammar.segment(words, heard) if self.grammar else None
        return Parse(commands or (), commands is not None)

    def nbest_needed(self) -> int:
        """Return how many hypotheses :meth:`rescore` wants."""
        return 1

    def rescore(self, sentences: Sequence[Sequence[str]], settings: Settings) -> Sequence[float]:
        """Return what a second pass adds to each sentence's cost."""
        return [0.0] * len(sentences)

    def save(self, folder: Pathlike) -> None:
        """Write ``folder/language.npz`` atomically. Other files in the folder stay."""
        header = {
            "version": FORMAT_VERSION,
            "symbols": list(self.fsa.symbols),
            "grammar": self.grammar.to_dict() if self.grammar else None,
            "lexicon": self.lexicon,
            "settings": self.settings.changes(),
        }
        arrays: dict[str, Any] = {name: getattr(self.fsa, name) for name in _FSA_ARRAYS}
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
                src, dst, label, cost, final = (stored[name] for name in _FSA_ARRAYS)
            return cls(
                Fsa.from_arrays(src, dst, label, cost, final, tuple(header["symbols"])),
                Grammar.from_dict(header["grammar"]) if header["grammar"] else None,
                header["lexicon"],
                Settings().updated(header["settings"], place),
            )
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
            cause = f"Cannot read a language: {getattr(error, 'strerror', None) or 'the file is damaged'}"
            raise K2garbError(cause, place, "Make one with k2garb build") from error
