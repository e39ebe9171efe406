"""Drawing and counting the paths of an epsilon-free word automaton."""

from graphlib import TopologicalSorter

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa


def sample(fsa: Fsa, count: int, seed: int = 0, max_words: int = 100) -> list[list[str]]:
    """Draw sentences by their probability, among those of at most ``max_words`` words.

    The length limit is exact and rejects nothing, so it costs no time however few sentences pass it.
    """
    chance, stop = np.exp(-fsa.cost.astype(float)), np.exp(-fsa.final.astype(float))
    mass = _mass_within(fsa, chance, stop, max_words)
    if not mass[-1][0] > 0:
        raise K2garbError(f"There is no sentence of {max_words} words or fewer", remedy="Allow longer ones")
    rng = np.random.default_rng(seed)
    symbols = np.array(fsa.symbols, object)
    sentences: list[list[str]] = [[] for _ in range(count)]
    walkers, state = np.arange(count), np.zeros(count, np.int64)
    for left in range(max_words, 0, -1):
        here, after = mass[min(left, len(mass) - 1)], mass[min(left - 1, len(mass) - 1)]
        going = rng.random(len(state)) * here[state] >= stop[state]
        walkers, state = walkers[going], state[going]
        if not len(state):
            break
        share = chance * after[fsa.dst] / np.where(here > 0, here, 1)[fsa.src]
        edges = np.concatenate([[0], np.cumsum(share)])
        low, high = edges[fsa.offsets[state]], edges[fsa.offsets[state + 1]]
        point = np.minimum(low + rng.random(len(state)) * (high - low), np.nextafter(high, 0))
        arc = np.searchsorted(edges, point, side="right") - 1
        for walker, word in zip(walkers.tolist(), symbols[fsa.label[arc]].tolist(), strict=True):
            sentences[walker].append(word)
        state = fsa.dst[arc]
    return sentences


def _mass_within(fsa: Fsa, chance: Array, stop: Array, max_words: int) -> list[Array]:
    """Row ``n`` is each state's probability of ending within ``n`` words. Rows stop when they repeat."""
    mass = [stop]
    for _ in range(max_words):
        mass.append(stop + np.bincount(fsa.src, chance * mass[-1][fsa.dst], fsa.num_states))
        if np.array_equal(mass[-1], mass[-2]):
            break
    return mass


def count_paths(fsa: Fsa) -> int:
    """Count the paths of an automaton without loops, exactly. If it is deterministic these are sentences."""
    targets, offsets = fsa.dst.tolist(), fsa.offsets.tolist()
    following = {state: targets[offsets[state] : offsets[state + 1]] for state in range(fsa.num_states)}
    paths = np.isfinite(fsa.final).astype(int).tolist()
    for state in TopologicalSorter(following).static_order():
        paths[state] += sum(paths[target] for target in following[state])
    return int(paths[0])
