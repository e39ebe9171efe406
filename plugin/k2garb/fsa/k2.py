"""Automata as k2 holds them. Only :func:`to_k2` needs k2 itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from k2garb.arrays import Array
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


def to_k2_dict(fsa: Fsa, **attributes: tuple[Array, Array | int]) -> dict[str, Any]:
    """Return what ``k2.Fsa.as_dict`` would, using plain torch.

    The arcs are sorted as k2 needs. ``arc_ids`` holds each one's index in ``fsa``, and -1 on final arcs.

    :param attributes: more of them, each as its values on the arcs, and on the final arc of each state.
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
    for name, (on_arcs, on_states) in attributes.items():
        on_ends = np.broadcast_to(on_states, fsa.num_states)[ends]
        columns[name] = np.concatenate([on_arcs, on_ends.astype(on_arcs.dtype)])
    return {name: torch.from_numpy(column[order]) for name, column in columns.items()}


def to_k2(fsa: Fsa, device: Any = "cpu") -> Any:
    """Return an arc-sorted ``k2.Fsa`` with the attributes of :func:`to_k2_dict`."""
    return import_k2().Fsa.from_dict(to_k2_dict(fsa)).to(device)


def from_k2_dict(stored: Mapping[str, Any]) -> Fsa:
    """Return the automaton in what ``k2.Fsa.as_dict`` gave, for one Fsa or a vector of one.

    :raises ValueError: if it is neither, or has several outputs on an arc.
    """
    arcs, aux = stored.get("arcs"), stored.get("aux_labels")
    if not hasattr(arcs, "cpu") or not (aux is None or hasattr(aux, "is_cuda")):
        raise ValueError("it has no arcs, or its aux_labels are ragged")
    rows = np.asarray(arcs.cpu())  # type: ignore[union-attr]
    if rows.ndim == 1:  # A vector starts with its size, a 0, and the offsets of its states and of its arcs.
        if rows[:1].tolist() != [1]:
            raise ValueError("it is not one automaton")
        rows = rows[6:].reshape(-1, 4)
    if rows.dtype != np.int32 or rows.shape[1:] != (4,):
        raise ValueError("its arcs are not four 32-bit columns")
    src, dst, label, bits = rows.T
    if rows[:, :2].min(initial=0) < 0 or rows[:, :2].max(initial=0) > 2 * len(rows) + 1_000_000:
        raise ValueError("its states are out of range")
    cost, ends = -bits.view(np.float32), label == -1
    final = np.full(rows[:, :2].max(initial=0) + 1, np.inf)
    with np.errstate(invalid="ignore"):
        np.minimum.at(final, src[ends], cost[ends])
    if aux is not None and tuple(aux.shape) != label.shape:
        raise ValueError("its aux_labels are not one to an arc")
    outputs = None if aux is None else np.asarray(aux.cpu())[~ends]
    return Fsa.from_arrays(src[~ends], dst[~ends], label[~ends], cost[~ends], final, aux=outputs)
