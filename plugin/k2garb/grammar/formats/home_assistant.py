"""Finding one language's hassil files: in folders, in ``custom_sentences``, and in the intents repository.

The repository has ``intents.yaml``, ``lists/``, ``lists/LANGUAGE/``, ``rules/LANGUAGE/`` and
``sentences/LANGUAGE/INTENT/COMBINATION.yaml``. Older checkouts have only whole hassil files in ``sentences/LANGUAGE/``.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix, read_text
from k2garb.grammar.formats.grammar_file import language_of
from k2garb.grammar.formats.hassil_files import SECTIONS, IntentSet, declared_language

MAX_FILES = 10_000

_CUSTOM = "custom_sentences"
_COMMON = "_common.yaml"


def read_intent_set(paths: Mapping[Pathlike, str | None], locale: str | None) -> IntentSet:
    """Merge files and folders. The published sentences come first, and the user's own add to them.

    :param paths: each with its text if that has been read, since a pipe can be read only once.
    """
    sources = [(Path(path), _checkout(Path(path))) for path in paths]
    published = [(path, checkout) for path, checkout in sources if checkout]
    merged = _Merger(locale, {Path(path): text for path, text in paths.items()})
    for path, checkout in published:
        merged.add_checkout(checkout, path)
    for path in sorted((path for path, checkout in sources if not checkout), key=_is_custom):
        merged.add_path(path, custom=bool(published) or _is_custom(path))
    if not merged.intents.intents:
        remedy = "Give the whole folder, or the files with sentences too"
        raise K2garbError("There are no hassil intents here", Place(str(sources[0][0])), remedy)
    return merged.intents


def _checkout(path: Path) -> Path | None:
    """Return the top of the repository, if ``path`` is that or lies in its ``sentences``."""
    whole = Path(os.path.abspath(path))
    for depth, folder in enumerate([whole, *whole.parents][:5]):
        inside = depth == 0 or whole.is_relative_to(folder / "sentences")
        if inside and (folder / "intents.yaml").is_file() and (folder / "sentences").is_dir():
            return Path(os.path.normpath(path.joinpath(*[".."] * depth)))
    return None


def _is_custom(path: Path) -> bool:
    return _CUSTOM in Path(os.path.abspath(path)).parts or (path / _CUSTOM).is_dir()


class _Merger:
    def __init__(self, locale: str | None, texts: Mapping[Path, str | None]) -> None:
        self.locale, self.texts = locale, texts
        self.intents = IntentSet()
        self.seen: set[Path] = set()

    def add_checkout(self, top: Path, chosen: Path) -> None:
        """Add a language's lists and rules, and those of its sentences that lie in ``chosen``."""
        parts = Path(os.path.relpath(chosen, top)).parts
        language = self.choose(parts[1:2] or _subfolders(top / "sentences"), chosen)
        sentences = top / "sentences" / language
        wanted = chosen if len(parts) > 2 else sentences
        for _, document in self.documents([sentences / _COMMON]):
            self.intents.add_file(document)
        shared = (top / "lists", top / "lists" / language, top / "rules" / language)
        for _, document in self.documents(file for folder in shared for file in sorted(folder.glob("*.yaml"))):
            self.intents.add_file(document, replace_lists=True)
        schema = Yaml.parse(read_text(top / "intents.yaml"), str(top / "intents.yaml")).members()
        for file, document in self.documents(_files(wanted)):
            if "data" not in document.members():
                self.intents.add_file(document)
                continue
            intent = Path(os.path.abspath(file)).parent.name
            combinations = schema[intent].section("slot_combinations") if intent in schema else {}
            if file.stem not in combinations:
                cause = f"intents.yaml has no slot combination {file.stem} for the intent {intent}"
                raise K2garbError(cause, Place(str(file)), f"Declare it there, or put these sentences in {_CUSTOM}")
            self.intents.add_sentences(intent, document, combination=combinations[file.stem])

    def add_path(self, path: Path, custom: bool) -> None:
        """Add a file with the ``_common.yaml`` beside it, or all of a folder's files in the chosen language."""
        path = path / _CUSTOM if (path / _CUSTOM).is_dir() else path
        if path.name == _CUSTOM and (languages := _subfolders(path)):
            path = path / self.choose(languages, path)
        documents = self.documents(_files(path) if path.is_dir() else [path.with_name(_COMMON), path])
        declared = {declared_language(document) or "" for _, document in documents} - {""}
        language = self.choose(declared, path) if declared else None
        for file, document in documents:
            if declared_language(document) not in (None, language) and not _same(document, self.locale, declared):
                continue
            keys = document.members().keys()
            if "data" in keys or (keys - {"language"} and not keys & SECTIONS):
                remedy = "Move it out of the folder or, if it is from the intents repository, give the whole checkout"
                raise K2garbError("The file has no hassil intents, lists or rules", Place(str(file), 1), remedy)
            self.intents.add_file(document, custom)

    def choose(self, available: Collection[str], path: Path) -> str:
        """Return the one of these languages that the locale names. The first choice settles the locale."""
        options = sorted(available)
        if self.locale:
            code, base = _code(self.locale), language_of(self.locale)
            near = [each for each in options if language_of(each) == base]
            options = [e for e in near if _code(e) == code] or [e for e in near if _code(e) == base] or near
        if len(options) != 1:
            listed = ", ".join(options or sorted(available)) or "no language"
            cause = f"The sentences are in {listed}" + ("" if options or not self.locale else f", not {self.locale}")
            raise K2garbError(cause, Place(str(path)), "Choose one language for all files with --locale")
        self.locale = self.locale or options[0]
        self.intents.language = self.intents.language or options[0]
        return options[0]

    def documents(self, files: Iterable[Path]) -> list[tuple[Path, Yaml]]:
        """Parse each file that exists, holds more than comments, and has not been read."""
        found = []
        for file in files:
            if file.exists() and file.resolve() not in self.seen:
                self.seen.add(file.resolve())
                if re.search(r"^\s*[^#\s]", text := self.texts.get(file) or read_text(file), re.MULTILINE):
                    found.append((file, Yaml.parse(text, str(file))))
        return found


def _same(document: Yaml, locale: str | None, declared: Collection[str]) -> bool:
    """In a folder of one language, files that say ``en`` and ``en-US`` belong together."""
    one_language = len({language_of(each) for each in declared}) == 1
    return one_language and language_of(declared_language(document)) == language_of(locale)


def _code(locale: str) -> str:
    return locale.replace("_", "-").lower()


def _subfolders(folder: Path) -> list[str]:
    return [each.name for each in folder.iterdir() if each.is_dir() and not each.name.startswith(".")]


def _files(path: Path) -> list[Path]:
    """Return a file, or the YAML and JSON files under a folder, without hidden ones."""
    if not path.is_dir():
        return [path]
    files: list[Path] = []
    visited = set()
    for folder, inner, names in os.walk(path, followlinks=True):
        visited.add(os.path.realpath(folder))
        inner[:] = [n for n in sorted(inner) if n[0] != "." and os.path.realpath(Path(folder, n)) not in visited]
        visible = (name for name in sorted(names) if not name.startswith("."))
        files += [Path(folder, name) for name in visible if plain_suffix(name) in (".yaml", ".yml", ".json")]
        if max(len(files), len(visited)) > MAX_FILES:
            cause = f"The folder has more than {MAX_FILES:,} files or folders"
            raise K2garbError(cause, Place(str(path)), "Give the folder that holds only the sentences")
    return files
