"""An icefall lang directory, written with plain torch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.export.folder import write_export
from k2garb.export.tables import BACKOFF, WordTable, token_names, write_table
from k2garb.files import Pathlike, write_text
from k2garb.fsa import Fsa
from k2garb.fsa.k2 import to_k2_dict
from k2garb.graph.compile import Graph
from k2garb.recognizer import Recognizer
from k2garb.result import GARB
from k2garb.tokens.lexicon import spell_words
from k2garb.tokens.tokens import Tokens

Entries = Sequence[tuple[int, Sequence[int]]]
"""A word's id and its tokens' ids, for each spelling."""


def export_k2(recognizer: Recognizer, folder: Pathlike, uppercase: bool = False) -> list[Path]:
    """Write ``HLG.pt``, the tables, the lexicon, ``L`` and ``G``, and return the files.

    As icefall expects, blank is token 0; the model's other columns follow in their order, then the garbage
    model's. :class:`GarbageColumns` lays log-probs out so.

    :param uppercase: write the words in capitals.
    """
    import torch

    graph, language = recognizer.graph, recognizer.language
    tokens, words = graph.tokens, WordTable(language, uppercase)
    extra = graph.garbage.num_columns if graph.garbage else 0
    order = [*column_order(tokens), *range(len(tokens), len(tokens) + extra)]
    ids = np.argsort(order).astype(np.int32)
    # icefall sizes its network by the tokens that are not named like this, so the garbage columns must be.
    names = token_names(
        [*(tokens.symbols[column] for column in order[: len(tokens)]), *(f"#{k}" for k in range(extra))]
    )

    spellings = spell_words(words.words, tokens, language.lexicon, language.places)
    entries = [(id, ids[list(way)].tolist()) for id, ways in enumerate(spellings, 1) for way in ways]
    entries += [(words.ids[GARB], [len(tokens) + k]) for k in range(extra)]
    lexicon, grammar = _lexicon(entries), words.renumbered(language.fsa)
    graphs = {
        "HLG": _hlg(graph, words, ids),
        "L": to_k2_dict(lexicon),
        "Linv": to_k2_dict(replace(lexicon, label=lexicon.aux, aux=lexicon.label)),  # type: ignore[arg-type]
        "G": to_k2_dict(grammar),
    }

    def write(scratch: Path) -> None:
        write_table(scratch / "tokens.txt", names)
        write_table(scratch / "words.txt", words.written)
        lines = (f"{words.written[id]} {' '.join(names[token] for token in way)}\n" for id, way in entries)
        write_text(scratch / "lexicon.txt", "".join(lines))
        write_text(scratch / "G.fst.txt", _openfst_text(grammar, words.ids[BACKOFF]))
        for name, stored in graphs.items():
            del stored["arc_ids"]
            torch.save(stored, scratch / f"{name}.pt")

    kind = type(graph.garbage)
    return write_export(
        folder,
        "k2",
        write,
        tokens=tokens.symbols,
        blank=tokens.blank,
        garbage_model=recognizer.settings.garbage_model if extra else None,
        garbage_class=f"{kind.__module__}.{kind.__qualname__}" if extra else None,
    )


def column_order(tokens: Tokens) -> list[int]:
    """Return the model's column for each of the export's tokens."""
    return [tokens.blank, *(column for column in range(len(tokens)) if column != tokens.blank)]


def _hlg(graph: Graph, words: WordTable, ids: Array) -> dict[str, Any]:
    """Add what icefall's rescoring reads: each token on its first frame, and the language's share of a score."""
    fsa = words.renumbered(graph.fsa)
    label, loops = ids[fsa.label], fsa.src == fsa.dst
    held = np.zeros(fsa.num_states, np.int32)
    held[fsa.src[loops]] = label[loops]
    starts = (label != held[fsa.src]) & (label < len(graph.tokens))
    return to_k2_dict(
        replace(fsa, label=label),
        tokens=(np.where(starts, label, 0), -1),
        lm_scores=graph.lm_scores(),
    )


def _lexicon(entries: Entries) -> Fsa:
    """Return L: a loop through each spelling, which emits its word on its first token."""
    length = np.array([len(way) for _, way in entries], np.int64)
    label = np.array([token for _, way in entries for token in way], np.int32)
    last, aux = np.zeros(len(label), bool), np.zeros(len(label), np.int32)
    last[np.cumsum(length) - 1] = True
    aux[np.cumsum(length) - length] = [id for id, _ in entries]
    dst = np.where(last, 0, np.cumsum(~last))
    final = np.concatenate([[0], np.full((~last).sum(), np.inf)])
    return Fsa.from_arrays(np.roll(dst, 1), dst, label, np.zeros(len(label)), final, aux=aux)


def _openfst_text(fsa: Fsa, backoff: int) -> str:
    """Return G as kaldilm writes it: ids, with ``#0`` as the input of each epsilon arc."""
    columns = (fsa.src, fsa.dst, np.where(fsa.label, fsa.label, backoff), fsa.label, fsa.cost)
    arcs = map("{}\t{}\t{}\t{}\t{:.7g}\n".format, *(column.tolist() for column in columns))
    ends = np.flatnonzero(np.isfinite(fsa.final))
    return "".join([*arcs, *map("{}\t{:.7g}\n".format, ends.tolist(), fsa.final[ends].tolist())])
