"""To and from OpenFst, through its binary layout: a million arcs take a fraction of a second.

A word automaton is an acceptor. A frame automaton is a transducer from its column plus one to its word, as
icefall, sherpa-onnx and kaldi-decoder expect, since they keep input label 0 for epsilon.
"""

import struct
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from k2garb.fsa.fsa import Fsa

if TYPE_CHECKING:
    import kaldifst

_MAGIC = struct.pack("<i", 2125659606)
_HEADER = struct.Struct("<iiQqqq")  # Version, flags, properties, start, states, arcs.
_VERSION = 2
_EXPANDED_AND_MUTABLE = 3


def openfst_bytes(fsa: Fsa) -> bytes:
    """Return the content of a binary file of type ``vector`` with standard arcs and no symbol tables."""
    labels = (fsa.label, fsa.label) if fsa.aux is None else (fsa.label + 1, fsa.aux)
    # A state is three 32-bit fields, its final cost and a 64-bit arc count. Its arcs follow, four each.
    body = np.zeros(3 * fsa.num_states + 4 * fsa.num_arcs, "<i4")
    states = 3 * np.arange(fsa.num_states) + 4 * fsa.offsets[:-1].astype(np.int64)
    body[states], body[states + 1] = fsa.final.view(np.int32), np.diff(fsa.offsets)
    arcs = 3 * (fsa.src.astype(np.int64) + 1) + 4 * np.arange(fsa.num_arcs)
    for field, values in enumerate((*labels, fsa.cost.view(np.int32), fsa.dst)):
        body[arcs + field] = values
    header = _HEADER.pack(_VERSION, 0, _EXPANDED_AND_MUTABLE, 0, fsa.num_states, fsa.num_arcs)
    return _preamble(b"vector") + header + body.tobytes()


def to_openfst(fsa: Fsa) -> "kaldifst.StdVectorFst":
    """Return the automaton in OpenFst's memory."""
    import kaldifst

    with TemporaryDirectory() as folder:
        path = Path(folder, "graph.fst")
        path.write_bytes(openfst_bytes(fsa))
        return kaldifst.StdVectorFst.read(str(path))


def from_openfst(fst: "kaldifst.StdVectorFst", symbols: Sequence[str]) -> Fsa:
    """Return the word automaton of the input side. The start state swaps numbers with state 0."""
    import kaldifst

    bare = kaldifst.StdVectorFst(fst)
    bare.input_symbols = bare.output_symbols = None
    with TemporaryDirectory() as folder:
        path = Path(folder, "graph.fst")
        kaldifst.StdConstFst(bare).write(str(path))
        data = path.read_bytes()
    offset = len(_preamble(b"const"))
    *_, start, num_states, num_arcs = _HEADER.unpack_from(data, offset)
    if start < 0:
        return Fsa.from_arrays([], [], [], [], [np.inf], symbols)
    body = np.frombuffer(data, "<i4", offset=offset + _HEADER.size)
    states = body[: 5 * num_states].reshape(num_states, 5)  # Final cost, first arc, then three arc counts.
    label, _, cost, dst = body[5 * num_states :].reshape(num_arcs, 4).T
    number = np.arange(num_states)
    number[[0, start]] = start, 0
    src, final = np.repeat(number, states[:, 2]), states[number, 0].view("<f4")
    return Fsa.from_arrays(src, number[dst], label, cost.view("<f4"), final, symbols)


def _preamble(kind: bytes) -> bytes:
    return _MAGIC + b"".join(struct.pack("<i", len(name)) + name for name in (kind, b"standard"))
