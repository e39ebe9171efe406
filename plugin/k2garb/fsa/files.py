"""Reading an automaton that OpenFst or k2 wrote."""

import pickle
import re
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, decode_text, read_bytes
from k2garb.fsa.fsa import Fsa
from k2garb.fsa.k2 import from_k2_dict
from k2garb.fsa.openfst import from_openfst
from k2garb.fsa.text import parse_fsa

_OPENFST_HEADER = re.compile(rb"\xd6\xfd\xb2\x7e.\0\0\0(\w+).\0\0\0(\w+)", re.DOTALL)


def read_fsa(path: Pathlike) -> Fsa:
    """Read an OpenFst file, binary or text, k2's text, or a ``k2.Fsa.as_dict()`` that torch saved.

    ``label`` is the input side and ``aux`` any output side. ``symbols`` is empty unless the file has them.
    """
    data, place = read_bytes(path), Place(str(path))
    if header := _OPENFST_HEADER.match(data):
        return _openfst(data, header[1].decode(), header[2].decode(), place)
    if data.startswith((b"PK\x03\x04", b"\x80\x02")):
        return k2_fsa(_tensors(data, place), place)
    return parse_fsa(decode_text(data, path), place)


def k2_fsa(stored: Any, place: Place | None = None) -> Fsa:
    """Return a ``k2.Fsa``, or its dict, as :func:`read_fsa` would."""
    try:
        return replace(from_k2_dict(stored.as_dict() if hasattr(stored, "as_dict") else stored), symbols=())
    except (ValueError, AttributeError) as error:
        cause = f"This is not a word-level k2.Fsa: {error if isinstance(error, ValueError) else 'it is no dict'}"
        raise K2garbError(cause, place, "Give G, saved by torch.save(G.as_dict(), path)") from error


def _tensors(data: bytes, place: Place) -> Any:
    """Load tensors and plain values only. An older torch ignores that for TorchScript and legacy files."""
    import torch

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if not data.startswith(b"PK") or any(name.endswith("/constants.pkl") for name in archive.namelist()):
                raise pickle.UnpicklingError
        return torch.load(BytesIO(data), map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged archive fails in many ways.
        raise K2garbError(
            "The file is damaged, or holds more than tensors, so that loading it could run code",
            place,
            "Give a word-level G, not an HLG; or load it yourself and pass the k2.Fsa to import_g",
        ) from error


def _openfst(data: bytes, kind: str, arcs: str, place: Place) -> Fsa:
    import kaldifst

    if arcs != "standard" or kind not in ("vector", "const"):
        cause = f"Cannot read an FST of type {kind} with {arcs} arcs"
        raise K2garbError(cause, place, "Give the text that fstprint writes for it")
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "G.fst")).write_bytes(data)  # The library reads neither bytes nor gzip.
        try:
            fst = (kaldifst.StdVectorFst if kind == "vector" else kaldifst.StdConstFst).read(str(copy))
        except (RuntimeError, ValueError, MemoryError):
            fst = None
        if fst is None:
            raise K2garbError("The FST is damaged", place, "Get a whole copy of the file")
        fst, symbols = kaldifst.StdVectorFst(fst), {}
        if table := fst.input_symbols:
            table.write_text(str(copy))
            rows = (line.rpartition("\t") for line in decode_text(copy.read_bytes(), place.path).split("\n"))
            symbols = {int(number): symbol for symbol, _, number in rows if symbol}
    inputs = from_openfst(fst, symbol_list(symbols, place))
    kaldifst.invert(fst)
    return replace(inputs, aux=from_openfst(fst, ()).label)


def symbol_list(symbols: dict[int, str], place: Place | None) -> list[str]:
    """Return a symbol table as a list, with an empty string at each id that it lacks."""
    size = max(symbols, default=-1) + 1
    if size > 20_000_000:
        raise K2garbError("A word's id is over 20,000,000", place, "Number the words from 0")
    return [symbols.get(number, "") for number in range(size)]
