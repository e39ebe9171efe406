"""Making automata from phrases and from other automata."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import exp, log

import numpy as np

from k2garb.arrays import Array, ids_in, pair_key, spread
from k2garb.fsa.fsa import EPSILON, Fsa

Phrase = tuple[str, ...]


def phrase_fsa(phrases: Mapping[Phrase, float]) -> Fsa:
    """Return a prefix tree that gives each phrase its probability. Its leaves are all state 1."""
    mass: defaultdict[Phrase, float] = defaultdict(float)
    states: dict[Phrase, int] = {(): 0}
    for phrase, prob in phrases.items():
        for end in range(1, len(phrase) + 1):
            mass[phrase[:end]] += prob
            states.setdefault(phrase[: end - 1], len(states) + 1)
    mass[()] = 1.0
    arcs = [(states[p[:-1]], states.get(p, 1), p[-1], log(mass[p[:-1]] / mass[p])) for p in mass if p]
    final = {states[p]: log(mass[p] / prob) for p, prob in phrases.items() if p in states}
    return Fsa.from_arcs(arcs, {1: 0.0, **final})


def phrases_of(fsa: Fsa, limit: int) -> dict[Phrase, float] | None:
    """Return an epsilon-free automaton's phrases and their probabilities; None past ``limit`` steps."""
    offsets, dst, label, cost, final = (a.tolist() for a in (fsa.offsets, fsa.dst, fsa.label, fsa.cost, fsa.final))
    phrases: defaultdict[Phrase, float] = defaultdict(float)
    paths: list[tuple[Phrase, int, float]] = [((), 0, 0.0)]
    for words, state, paid in paths:
        if exp(-paid - final[state]) > 0:
            phrases[words] += exp(-paid - final[state])
        arcs = range(offsets[state], offsets[state + 1])
        paths += (((*words, fsa.symbols[label[arc]]), dst[arc], paid + cost[arc]) for arc in arcs)
        if len(paths) > limit or len(words) > fsa.num_states:
            return None
    return dict(phrases)


def side_by_side(fsas: Sequence[Fsa]) -> tuple[Fsa, Array]:
    """Return the automata as unconnected parts of one, and the bounds of each part's states."""
    symbols = tuple(dict.fromkeys([EPSILON, *(symbol for fsa in fsas for symbol in fsa.symbols)]))
    ids = {symbol: i for i, symbol in enumerate(symbols)}
    firsts = np.cumsum([0, *(fsa.num_states for fsa in fsas)], dtype=np.int32)
    parts = [
        (
            f.src + first,
            f.dst + first,
            np.array([ids[s] for s in f.symbols], np.int32)[f.label],
            f.cost,
            f.final,
        )
        for f, first in zip(fsas, firsts[:-1], strict=True)
    ]
    src, dst, label, cost, final = map(np.concatenate, zip(*parts, strict=True))
    return Fsa(src, dst, label, cost, final, symbols), firsts


def union(fsas: Sequence[Fsa], weights: Sequence[float]) -> Fsa:
    """Return the weighted choice of one automaton. Their states follow its start; no epsilon is added."""
    parts, firsts = side_by_side(fsas)
    starts, cost = firsts[:-1], -np.log(weights)
    part, arcs = spread(parts.offsets[starts], parts.offsets[starts + 1])
    return Fsa.from_arrays(
        np.append(np.zeros(len(arcs)), parts.src + 1),
        np.append(parts.dst[arcs], parts.dst) + 1,
        np.append(parts.label[arcs], parts.label),
        np.append(parts.cost[arcs] + cost[part], parts.cost),
        np.append(-np.logaddexp.reduce(-(parts.final[starts] + cost)), parts.final),
        parts.symbols,
    )


def substitute(fsa: Fsa, parts: Mapping[str, Fsa]) -> Fsa:
    """Replace the arcs with these symbols by sub-graphs, entered and left by epsilon arcs.

    Arcs with the same symbol and target share one copy.
    """
    if not parts:
        return fsa
    pool, firsts = side_by_side([fsa, *parts.values()])
    part = ids_in(list(parts), fsa.symbols)[fsa.label] + 1
    plain, calls = np.flatnonzero(part == 0), np.flatnonzero(part)
    copies, copy = np.unique(pair_key(part[calls], fsa.dst[calls]), return_inverse=True)
    first, stop, target = firsts[copies >> 32], firsts[(copies >> 32) + 1], copies & 0xFFFFFFFF
    shift = fsa.num_states + np.cumsum(stop - first) - stop  # From a state of the pool to one of a copy.

    # An arc into a state that only ends its sub-graph goes straight to the target.
    leaf = np.diff(pool.offsets) == 0
    owner, arcs = spread(pool.offsets[first], pool.offsets[stop])
    last = leaf[pool.dst[arcs]]
    holder, ends = spread(first, stop)
    exits = np.isfinite(pool.final[ends]) & ~leaf[ends]
    holder, ends = holder[exits], ends[exits]
    columns: tuple[tuple[Array, ...], ...] = (
        (fsa.src[plain], fsa.dst[plain], pool.label[plain], fsa.cost[plain]),
        (fsa.src[calls], (first + shift)[copy], np.zeros(len(calls)), fsa.cost[calls]),
        (
            pool.src[arcs] + shift[owner],
            np.where(last, target[owner], pool.dst[arcs] + shift[owner]),
            pool.label[arcs],
            pool.cost[arcs] + np.where(last, pool.final[pool.dst[arcs]], 0),
        ),
        (ends + shift[holder], target[holder], np.zeros(len(ends)), pool.final[ends]),
    )
    src, dst, label, cost = map(np.concatenate, zip(*columns, strict=True))
    final = np.append(fsa.final, np.full((stop - first).sum(), np.inf))
    return without_symbols(Fsa.from_arrays(src, dst, label, cost, final, pool.symbols), set(parts))


def without_symbols(fsa: Fsa, symbols: set[str]) -> Fsa:
    """Remove symbols and the arcs that have them."""
    kept = np.array([symbol not in symbols for symbol in fsa.symbols])
    arcs = kept[fsa.label]
    label = (np.cumsum(kept, dtype=np.int32) - 1)[fsa.label[arcs]]
    remaining = tuple(symbol for symbol in fsa.symbols if symbol not in symbols)
    return Fsa(fsa.src[arcs], fsa.dst[arcs], label, fsa.cost[arcs], fsa.final, remaining)
