"""Every engine against brute-force Viterbi."""

import numpy as np
import pytest

from k2garb.fsa import Fsa
from k2garb.search import Frames, engine_class
from k2garb.settings import Settings
from tests.builders import log_softmax, sentence_costs

COLUMNS = 4
EXACT = Settings(search_beam=1e4, blank_skip=0)


def random_case(seed, utterances=4):
    rng = np.random.default_rng(seed)
    states = rng.integers(2, 7)
    arcs = rng.integers(states, 4 * states)
    fsa = Fsa.from_arrays(
        rng.integers(states, size=arcs),
        rng.integers(states, size=arcs),
        rng.integers(COLUMNS, size=arcs),
        rng.normal(1, 1, arcs),
        np.where(rng.random(states) < 0.5, rng.random(states), np.inf),
        ("<eps>", "a", "b"),
        rng.choice(3, arcs, p=[0.6, 0.2, 0.2]),
    )
    return fsa, [log_softmax(3 * rng.normal(size=(rng.integers(8), COLUMNS))) for _ in range(utterances)]


def follow(fsa, arcs, scores):
    """Return the words and cost of a path, after checking that it is one."""
    assert [0, *fsa.dst[arcs]][:-1] == list(fsa.src[arcs])
    cost = fsa.cost[arcs].sum() - scores[np.arange(len(arcs)), fsa.label[arcs]].sum()
    return tuple(w for w in fsa.aux[arcs] if w), cost + fsa.final[[0, *fsa.dst[arcs]][-1]]


@pytest.mark.parametrize("nbest", [1, 5])
def test_paths_are_the_best_of_the_best_sentences(engine, nbest):
    found = 0
    for seed in range(60):
        fsa, batch = random_case(seed)
        frames = Frames.of(batch)
        paths = engine_class(engine)(fsa, 0).search(frames, EXACT.updated({"nbest": nbest}))
        for index, scores in enumerate(batch):
            expected = sentence_costs(fsa, scores)
            costs = paths.costs[index][np.isfinite(paths.costs[index])]
            assert costs == pytest.approx(sorted(expected.values())[:nbest], abs=1e-3)
            own = paths.arcs[: len(costs), frames.offsets[index] : frames.offsets[index + 1]]
            followed = dict(follow(fsa, arcs, scores) for arcs in own)
            assert list(followed.values()) == pytest.approx(costs, abs=1e-3)
            assert followed == pytest.approx({words: expected[words] for words in followed}, abs=1e-3)
            found += len(costs)
    assert found > 100


def test_a_lost_path_is_found_with_a_wider_beam(engine):
    fsa = Fsa.from_arrays([0, 0, 1, 2], [1, 2, 1, 2], [0, 1, 0, 1], [0, 900, 0, 0], [np.inf, np.inf, 0], aux=[0] * 4)
    paths = engine_class(engine)(fsa, 0).search(Frames.of([np.full((5, 2), np.log(0.5))]), Settings())
    assert paths.costs[0, 0] == pytest.approx(900 - 5 * np.log(0.5))


def test_a_large_graph_starts_narrow_unless_limits_are_given(engine, monkeypatch):
    """The path that starts 25 behind is the best on two frames, and the only one on three."""
    final = [np.inf] * 3 + [0, 0]
    fsa = Fsa.from_arrays([0, 0, 1, 2, 4], [1, 2, 3, 4, 4], [1] * 5, [0, 25, 28, 0, 0], final, aux=[0] * 5)
    frames = Frames.of([np.zeros((length, 2)) for length in (2, 3)])

    def costs(**limits):
        return engine_class(engine)(fsa, 0).search(frames, Settings(blank_skip=0, **limits)).costs[:, 0].tolist()

    assert costs() == [25, 25]
    monkeypatch.setattr("k2garb.search.engine._LARGE_GRAPH", 5)
    assert costs() == [28, 25]
    assert costs(search_beam=29) == costs(max_active_states=5000) == [25, 25]


def test_skipped_blanks_are_searched_when_a_path_needs_them(engine):
    chain = Fsa.from_arrays([0, 1, 2], [1, 2, 3], [1, 0, 1], [0] * 3, [np.inf] * 3 + [0], aux=[0] * 3)
    paths = engine_class(engine)(chain, 0).search(Frames.of([np.tile([0.0, -20], (3, 1))]), Settings())
    assert paths.costs[0, 0] == pytest.approx(40)


def test_a_run_of_blanks_is_read_once_at_its_least_certain_frame(engine):
    loop = Fsa.from_arrays([0, 0], [0, 0], [0, 1], [0, 0], [0], aux=[0, 0])
    scores = log_softmax(np.array([[20, 0], [10, 0], [20, 0], [0, 20], [20, 0]]))
    paths = engine_class(engine)(loop, 0).search(Frames.of([scores]), Settings())
    assert paths.arcs[0].tolist() == [-1, 0, -1, 1, 0]


def test_impossible_tokens_are_never_read(engine):
    loop = Fsa.from_arrays([0, 0], [0, 0], [0, 1], [0, 5], [0], aux=[0, 0])
    paths = engine_class(engine)(loop, 0).search(Frames.of([np.array([[-np.inf, 0], [0, -np.inf]])]), EXACT)
    assert paths.arcs[0].tolist() == [1, 0]


def test_the_ignored_word_does_not_make_an_alternative(engine):
    fsa = Fsa.from_arrays([0] * 3, [1] * 3, [0] * 3, [0, 1, 2], [np.inf, 0], "_ab", aux=[0, 1, 2])
    paths = engine_class(engine)(fsa, 0, 1).search(Frames.of([np.zeros((1, 1))]), Settings(nbest=3))
    assert paths.costs[0].tolist() == [0, 2, np.inf]


@pytest.mark.parametrize("nbest", [1, 3])
def test_batch_order_and_threads_change_nothing(engine, nbest):
    fsa, batch = random_case(3, utterances=20)
    settings = Settings(search_beam=4, nbest=nbest)
    alone = [engine_class(engine)(fsa, 0).search(Frames.of([scores]), settings).costs[0] for scores in batch]
    together = engine_class(engine)(fsa, 0, threads=3).search(Frames.of(batch[::-1]), settings)
    assert np.isfinite(alone).any()
    np.testing.assert_allclose(together.costs[::-1], alone, atol=1e-4)


@pytest.mark.parametrize("nbest", [1, 2])
def test_cpu_outgrows_its_first_memory_and_limits_active_states(nbest):
    rng = np.random.default_rng(0)
    states, frames = 500, 400
    src = np.repeat(np.arange(states), 4)
    fsa = Fsa.from_arrays(
        src,
        rng.integers(states, size=len(src)),
        src * 0 + 1,
        rng.random(len(src)),
        np.zeros(states),
        aux=src * 0,
    )
    best = np.full(states, np.inf)
    best[0] = 0
    for _ in range(frames):
        best, before = np.full(states, np.inf), best
        np.minimum.at(best, fsa.dst, before[fsa.src] + fsa.cost)
    engine, batch = engine_class("cpu")(fsa, 0), Frames.of([np.zeros((frames, 2))])
    assert engine.search(batch, EXACT.updated({"nbest": nbest})).costs[0, 0] == pytest.approx(best.min())
    narrow = engine.search(batch, EXACT.updated({"nbest": nbest, "max_active_states": 100}))
    assert best.min() - 1e-3 <= narrow.costs[0, 0] < best.min() * 1.5
