"""Frame automata as k2 holds them."""

from typing import Any

import numpy as np

from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa


def import_k2() -> Any:
    """Return the k2 module, or say how to get it."""
    try:
        import k2
    except Exception as error:  # A k2 built for another torch fails in many ways.
        raise K2garbError(
            f"k2 cannot be imported: {error}".rstrip("."),
            remedy="Install the k2 build for your torch from k2-fsa.github.io/k2, or use --engine cpu",
        ) from error
    return k2


def to_k2_dict(fsa: Fsa) -> dict[str, Any]:
    """Return what ``k2.Fsa.as_dict`` would, using plain torch.

    The arcs are sorted as k2 needs. ``arc_ids`` holds each one's index in ``fsa``, and -1 on final arcs.
    """
    import torch

    ends = np.flatnonzero(np.isfinite(fsa.final)).astype(np.int32)
    minus_one = np.full(len(ends), -1, np.int32)
    src = np.concatenate([fsa.src, ends])
    dst = np.concatenate([fsa.dst, np.full(len(ends), fsa.num_states, np.int32)])
    label = np.concatenate([fsa.label, minus_one])
    scores = -np.concatenate([fsa.cost, fsa.final[ends]])
    order = np.lexsort((dst, label.view(np.uint32), src))
    columns = {
        "arcs": np.stack([src, dst, label, scores.view(np.int32)], axis=1),
        "arc_ids": np.concatenate([np.arange(fsa.num_arcs, dtype=np.int32), minus_one]),
    }
    if fsa.aux is not None:
        columns["aux_labels"] = np.concatenate([fsa.aux, minus_one])
    return {name: torch.from_numpy(column[order]) for name, column in columns.items()}


def to_k2(fsa: Fsa, device: Any = "cpu") -> Any:
    """Return an arc-sorted ``k2.Fsa`` with the attributes of :func:`to_k2_dict`."""
    return import_k2().Fsa.from_dict(to_k2_dict(fsa)).to(device)
