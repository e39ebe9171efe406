"""``language.npz``: a JSON header and the arrays that it names. Nothing in it is pickled.

Version 2 added the locale, the harmless phrases, the learnt parser, and where the states came from.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, atomic_path, read_bytes
from k2garb.grammar import Grammar
from k2garb.language.contents import Contents
from k2garb.language.kinds import ImportedG, Kind, NgramMixture, StrictGrammar
from k2garb.lm import stored
from k2garb.lm.stored import Get, Json, Put
from k2garb.nlu.parsers import parser_from_json, parser_to_json, train_parser
from k2garb.settings import Settings

FORMAT_VERSION = 2
FILE_NAME = "language.npz"

_PLAIN_FIELDS = ("lexicon", "locale", "subword", "tuned", "learnt_states", "state", "report")


def write_language(contents: Contents, folder: Pathlike) -> None:
    """Write ``folder/language.npz`` atomically."""
    header, arrays = _serialised(contents)
    with atomic_path(Path(folder) / FILE_NAME) as scratch:
        np.savez(scratch, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def language_digest(contents: Contents) -> str:
    """Return text that changes with anything in a language that a result depends on. No state is compiled."""
    header, arrays = _serialised(replace(contents, tuned={}, written={}, report={}))
    digest = hashlib.sha256(json.dumps(header).encode())
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()


def _serialised(contents: Contents) -> tuple[Json, dict[str, Any]]:
    arrays: dict[str, Any] = {}

    def put(array: Array) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    header = {
        "version": FORMAT_VERSION,
        "fsa": stored.fsa_to_json(contents.fsa, put),
        **_kind_to_json(contents.kind, put),
        "harmless": contents.harmless,
        "settings": contents.settings.changes(),
        "dialogue": {name: stored.state_to_json(state, put) for name, state in contents.dialogue.items()},
        "written": contents.written,
        **{name: getattr(contents, name) for name in _PLAIN_FIELDS},
    }
    return header, arrays


def read_language(folder: Pathlike) -> Contents:
    """Read what this release or an earlier one wrote."""
    with _opened(folder) as (header, get, place):
        grammar = header["grammar"] and Grammar.from_dict(header["grammar"])
        is_version_1 = header["version"] == 1
        if is_version_1:
            header |= _added_since_version_1(header, grammar)
        kind = _kind_from_json(header, grammar, get)
        if is_version_1 and isinstance(kind, NgramMixture) and grammar and not grammar.has_conditions:
            kind = replace(kind, parser=train_parser([], kind.domain()))  # Rules did its work then.
        return Contents(
            stored.fsa_from_json(header["fsa"], get),
            kind,
            harmless=tuple(map(tuple, header["harmless"])),
            settings=Settings().updated(header["settings"], place),
            dialogue={name: stored.state_from_json(state, get) for name, state in header["dialogue"].items()},
            written={word: Place(*where) for word, where in header["written"].items()},
            **{name: header[name] for name in _PLAIN_FIELDS},
        )


@contextmanager
def _opened(folder: Pathlike) -> Iterator[tuple[Json, Get, Place]]:
    place = Place(str(Path(folder) / FILE_NAME))
    if not Path(place.path).is_file():
        raise K2garbError("Cannot read a language: there is no such file", place, "Make one with k2garb build")
    try:
        with np.load(io.BytesIO(read_bytes(place.path))) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["version"] not in range(1, FORMAT_VERSION + 1):
                raise K2garbError(f"The format version is {header['version']}", place, "Upgrade k2garb")
            yield header, arrays.__getitem__, place
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise K2garbError("Cannot read a language: the file is damaged", place, "Make one with k2garb build") from error


def _added_since_version_1(header: Json, grammar: Grammar | None) -> Json:
    """A state of an n-gram that has no grammar of its own is taken to have come from the text."""
    return {
        "locale": grammar.main_rule.language if grammar else "en",
        "harmless": [],
        "learnt_states": bool(header["model"]) and any(not state["roots"] for state in header["dialogue"].values()),
        "state": None,
        "parser": None,
        "labelled_intents": [],
        "replaced": [],
    }


def _kind_to_json(kind: Kind, put: Put) -> Json:
    header: Json = {"grammar": kind.grammar and kind.grammar.to_dict(), "model": None}
    if isinstance(kind, NgramMixture):
        header["model"] = stored.model_to_json(kind.model, put)
        header["first_pass"] = kind.first_pass and stored.model_to_json(kind.first_pass, put)
        header["parser"] = parser_to_json(kind.parser, put) if kind.parser else None
        header |= {
            name: getattr(kind, name) for name in ("rescored", "intent", "roots", "labelled_intents", "replaced")
        }
    return header


def _kind_from_json(header: Json, grammar: Grammar | None, get: Get) -> Kind:
    if not header["model"]:
        return StrictGrammar(grammar) if grammar else ImportedG()
    return NgramMixture(
        stored.model_from_json(header["model"], get),
        header["first_pass"] and stored.model_from_json(header["first_pass"], get),
        header["rescored"],
        grammar,
        header["intent"],
        tuple(header["roots"]),
        header["locale"],
        header["parser"] and parser_from_json(header["parser"], get),
        tuple(header["labelled_intents"]),
        tuple(header["replaced"]),
    )
