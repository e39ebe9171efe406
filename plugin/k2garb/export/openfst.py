"""``HLG.fst``, for decoders that read only the model's own columns: kaldi-decoder and sherpa-onnx."""

from pathlib import Path

import numpy as np

from k2garb.errors import K2garbError
from k2garb.export.folder import write_export
from k2garb.export.tables import WordTable, token_names, write_table
from k2garb.files import Pathlike
from k2garb.fsa import Fsa, trim
from k2garb.fsa.openfst import openfst_bytes
from k2garb.garbage import BestToken
from k2garb.recognizer import Recognizer
from k2garb.tokens.tokens import Tokens

MAX_ARCS = 50_000_000
_NO_FRAME = -1  # Written as input label 0, epsilon.


def export_openfst(recognizer: Recognizer, folder: Pathlike, uppercase: bool = False) -> list[Path]:
    """Write ``HLG.fst``, ``words.txt`` and ``tokens.txt``, and return the files.

    An input label is the model's column plus one, wherever its blank is.

    :param uppercase: write the words in capitals.
    """
    graph, words = recognizer.graph, WordTable(recognizer.language, uppercase)
    fsa = words.renumbered(graph.fsa)
    if graph.garbage and np.any(fsa.label >= len(graph.tokens)):
        if type(graph.garbage).__call__ is not BestToken.__call__:
            raise K2garbError(
                f"No loop over the model's tokens scores as {type(graph.garbage).__name__} does",
                remedy="Export with --garbage-model best, or with --format k2",
            )
        fsa = _over_tokens(trim(fsa), graph.tokens)

    def write(scratch: Path) -> None:
        (scratch / "HLG.fst").write_bytes(openfst_bytes(fsa))
        write_table(scratch / "words.txt", words.written)
        write_table(scratch / "tokens.txt", token_names(graph.tokens.symbols))

    return write_export(folder, "openfst", write)


def _over_tokens(fsa: Fsa, tokens: Tokens) -> Fsa:
    """Replace each arc that reads the best token's score by a choice of all tokens, which scores the same.

    Arcs with one target and word share their choice, which they reach by an epsilon. The word stays on the
    arcs that read a token, since sherpa-onnx drops any other.
    """
    assert fsa.aux is not None
    noise, width = fsa.label == len(tokens), len(fsa.symbols)
    choices, choice = np.unique(fsa.dst[noise].astype(np.int64) * width + fsa.aux[noise], return_inverse=True)
    columns = np.delete(np.arange(len(tokens), dtype=np.int32), tokens.blank)
    size = len(choices) * len(columns)
    if fsa.num_arcs + size > MAX_ARCS:
        raise K2garbError(
            f"With loops over {len(columns)} tokens for garbage, the graph has over {MAX_ARCS:,} arcs",
            remedy="Export with --format k2, with --no-garbage, or from a smaller language",
        )
    dst = fsa.dst.copy()
    dst[noise] = fsa.num_states + choice

    def each(values: np.ndarray) -> np.ndarray:
        return np.repeat(values.astype(np.int32), len(columns))

    return Fsa(
        np.concatenate([fsa.src, each(fsa.num_states + np.arange(len(choices)))]),
        np.concatenate([dst, each(choices // width)]),
        np.concatenate([np.where(noise, _NO_FRAME, fsa.label), np.tile(columns, len(choices))]),
        np.concatenate([fsa.cost, np.zeros(size, np.float32)]),
        np.concatenate([fsa.final, np.full(len(choices), np.inf, np.float32)]),
        fsa.symbols,
        np.concatenate([np.where(noise, 0, fsa.aux), each(choices % width)]),
    )
