"""ARPA files, in and out."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, decode_text, read_bytes, write_text
from k2garb.lm.index import NgramIndex
from k2garb.lm.ngram import NgramModel
from k2garb.lm.sentences import BOS, EOS, UNK, vocabulary

_LN10 = np.log(10)
_ZERO = -99.0
_LINES_AT_ONCE = 1 << 16
_SPELLINGS = {
    BOS: ("<S>", "!ENTER", "SENT-START", "!SENT_START"),
    EOS: ("</S>", "!EXIT", "SENT-END", "!SENT_END"),
    UNK: ("<UNK>", "!!UNK"),
}
_HEADING = re.compile(rb"\n[ \t]*\\(data\\|end\\|\d+-grams:)[ \t]*(?=\n|\Z)", re.IGNORECASE)
_COUNT = re.compile(rb"\s*ngram\s+(\d+)\s*=\s*(\d+)\s*", re.IGNORECASE)
_AGAIN = "Write or copy the file again"


class _Section(NamedTuple):
    """A heading in lower case, and the lines after it. ``lines[0]`` is the rest of line ``number``."""

    name: bytes
    path: str
    number: int
    lines: list[bytes]

    def error(self, cause: str, offset: int = 0, remedy: str = _AGAIN) -> K2garbError:
        return K2garbError(cause, Place(self.path, self.number + int(offset)), remedy)


class _Entries(NamedTuple):
    """The n-grams of one section. ``offsets`` are their lines within it."""

    words: Array
    logprob: Array
    backoff: Array
    offsets: Array


def read_arpa(path: Pathlike) -> NgramModel:
    """Read a model, gzipped or not. A missing prefix or suffix gets the probability that it backs off to."""
    sections = _sections(path)
    declared = _declared_counts(next(sections))
    ids: dict[bytes, int] = {}
    tables: list[_Entries] = []
    places: list[_Section] = []
    for length, (section, size) in enumerate(zip(sections, [*declared, 0], strict=False), 1):
        if section.name == b"end\\" and not any(declared[length - 1 :]):
            break
        if section.name != b"%d-grams:" % length or length > len(declared):
            due = f"\\{length}-grams:" if length <= len(declared) else "\\end\\"
            raise section.error(f"The header calls for {due} here")
        entries = _entries(section, length, size)
        if length == 1:
            words, ids = _vocabulary(section, entries)
        if size:
            tables.append(entries._replace(words=_word_ids(section, entries, ids)))
            places.append(section._replace(lines=[]))
    return _model(words, tables, places)


def _sections(path: Pathlike) -> Iterator[_Section]:
    raw = read_bytes(path)
    if raw.startswith((b"mmap lm ", b"blmt", b"Trie Language Model", b"SRILM_BINARY")):
        raise K2garbError("This is a binary language model", Place(str(path)), "Give its ARPA text")
    parts = _HEADING.split(b"\n" + decode_text(raw, path).encode())
    del raw
    names = [name.lower() for name in parts[1::2]]
    if b"data\\" not in names:
        raise K2garbError("No line is just \\data\\", Place(str(path)), "Give an ARPA language model")
    first = names.index(b"data\\")
    number = sum(body.count(b"\n") + 1 for body in parts[: 2 * first + 1 : 2])
    if b"end\\" not in names[first:]:
        last = sum(body.count(b"\n") + 1 for body in parts[::2]) - 1 - parts[-1].endswith(b"\n")
        raise K2garbError("The file is cut short: it has no \\end\\", Place(str(path), last), _AGAIN)
    for name, body in zip(names[first:], parts[2 * first + 2 :: 2], strict=True):
        lines = body.split(b"\n")
        yield _Section(name, str(path), number, lines)
        number += len(lines)


def _declared_counts(section: _Section) -> list[int]:
    counts: list[int] = []
    for offset, line in enumerate(section.lines):
        if line.strip():
            match = _COUNT.fullmatch(line)
            if not match or int(match[1]) != len(counts) + 1:
                raise section.error(f"Expected 'ngram {len(counts) + 1}=COUNT'", offset)
            counts.append(int(match[2]))
    if not counts or not counts[0]:
        raise section.error("The header declares no words")
    return counts


def _entries(section: _Section, length: int, size: int) -> _Entries:
    widths = np.fromiter(map(len, map(bytes.split, section.lines)), np.int64, len(section.lines))
    offsets = np.flatnonzero(widths)
    widths = widths[offsets]
    for row in np.flatnonzero((widths <= length) | (widths > length + 2))[:1]:
        raise section.error(f"Expected a log probability, {length} word(s) and perhaps a back-off weight", offsets[row])
    if len(offsets) != size:
        raise section.error(f"The header declares {size} {length}-grams, but the section has {len(offsets)}")
    fields = np.fromiter(b" ".join(section.lines).split(), object, widths.sum())
    first = np.cumsum(widths) - widths
    logprob = _numbers(section, fields[first], offsets)
    for row in np.flatnonzero(logprob > 1e-3)[:1]:
        raise section.error("The probability is above 1", offsets[row])
    backoff = np.zeros(size, np.float32)
    full = widths == length + 2
    backoff[full] = _numbers(section, fields[first[full] + length + 1], offsets[full])
    return _Entries(fields[first[:, None] + np.arange(1, length + 1)], logprob, backoff, offsets)


def _numbers(section: _Section, fields: Array, offsets: Array) -> Array:
    def number(field: bytes) -> float:
        try:
            return float(field)
        except ValueError:
            return np.nan

    values = np.fromiter(map(number, fields), np.float64, len(fields))
    for row in np.flatnonzero(np.isnan(values) | (values > -_ZERO * 10))[:1]:
        raise section.error(f"{fields[row].decode()!r} is not a log probability or weight", offsets[row])
    return (np.maximum(values, -1e30) * _LN10).astype(np.float32)


def _vocabulary(section: _Section, unigrams: _Entries) -> tuple[tuple[str, ...], dict[bytes, int]]:
    names: dict[str, bytes] = {}
    for word, offset in zip(unigrams.words[:, 0], unigrams.offsets.tolist(), strict=True):
        if word.decode() in names:
            raise section.error("This word is listed twice", offset, "Keep one")
        names[word.decode()] = word
    for name, others in _SPELLINGS.items():
        spelling = next((each for each in (name, *others) if each in names), None)
        if spelling:
            names[name] = names.pop(spelling)
        elif name != UNK:
            raise section.error(f"The 1-grams lack {name}", remedy="Train the model with sentence marks")
    words = vocabulary(names)
    return words, {names[word]: i for i, word in enumerate(words)}


def _word_ids(section: _Section, entries: _Entries, ids: dict[bytes, int]) -> Array:
    words = entries.words.ravel().tolist()
    try:
        return np.fromiter(map(ids.__getitem__, words), np.int32, len(words)).reshape(entries.words.shape)
    except KeyError as error:
        row = words.index(error.args[0]) // entries.words.shape[1]
        cause = f"The word {error.args[0].decode()!r} is not among the 1-grams"
        raise section.error(cause, entries.offsets[row]) from None


def _model(words: tuple[str, ...], tables: list[_Entries], sections: list[_Section]) -> NgramModel:
    index, nodes = NgramIndex.of_rows(words, [table.words for table in tables])
    model = NgramModel(index, np.full(len(index), np.nan, np.float32), np.zeros(len(index), np.float32))
    ends = np.cumsum([len(table.words) for table in tables])[:-1]
    for table, section, at in zip(tables, sections, np.split(nodes, ends), strict=True):
        for node in np.flatnonzero(np.bincount(at) > 1)[:1]:
            raise section.error("This n-gram is listed twice", table.offsets[at == node][1], "Keep one")
        model.logprob[at], model.backoff[at] = table.logprob, table.backoff
    model.logprob[0] = 0
    for length in range(2, index.order + 1):
        level = index.level(length)
        at = level.start + np.flatnonzero(np.isnan(model.logprob[level]))
        model.logprob[at] = model.backoff[index.parent[at]] + model.logprob[index.suffix[at]]
    model.backoff[index.level(index.order)] = 0
    return model


def write_arpa(model: NgramModel, path: Pathlike) -> None:
    """Write a model, gzipped if the name ends in ``.gz``."""
    index = model.index
    lengths = range(1, max(index.order, 2) + 1)  # KenLM wants a section of bigrams, if only an empty one.
    parts = ["\\data\\\n"]
    parts += (f"ngram {k}={index.level(k).stop - index.level(k).start}\n" for k in lengths)
    inner, last = (np.array([word + end for word in index.words], object) for end in (" ", ""))
    for length in lengths:
        parts.append(f"\n\\{length}-grams:\n")
        at, rows = index.level(length), index.rows(length)
        for start in range(0, len(rows), _LINES_AT_ONCE):
            chunk = slice(start, start + _LINES_AT_ONCE)
            pieces = [*_decimals(model.logprob[at][chunk], "", "\t"), *inner[rows[chunk, :-1].T]]
            pieces.append(last[rows[chunk, -1]])
            if length < index.order:
                pieces += _decimals(model.backoff[at][chunk], "\t", "\n")
            else:
                pieces.append(np.full(len(pieces[0]), "\n", object))
            parts.append("".join(np.stack(pieces, axis=1).ravel().tolist()))
    write_text(path, "".join([*parts, "\n\\end\\\n"]))


def _decimals(logs: Array, before: str, after: str) -> tuple[Array, Array]:
    """Return log10 values with six decimals, in two looked-up pieces: formatting each is far slower."""
    millionths = np.rint(np.maximum(logs / _LN10, _ZERO) * 1e6).astype(np.int64)
    head, tail = np.divmod(np.abs(millionths), 10_000)
    head = 2 * head + (millionths < 0)
    heads = np.empty(head.max() + 1, object)
    for code in np.flatnonzero(np.bincount(head)).tolist():
        heads[code] = f"{before}{'-' * (code % 2)}{code // 2 / 100:.2f}"
    return heads[head], _tails(after)[tail]


@cache
def _tails(after: str) -> Array:
    return np.array([f"{tail:04}{after}" for tail in range(10_000)], object)
