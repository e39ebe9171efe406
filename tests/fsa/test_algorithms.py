import math
from collections import Counter

import kaldifst
import numpy as np
import pytest

from k2garb import K2garbError
from k2garb.fsa import EPSILON, Fsa, count_paths, optimize, remove_epsilons_log, sample, trim
from k2garb.fsa.epsilon import TooLargeError
from k2garb.fsa.openfst import from_openfst, to_openfst
from tests.grammar.reference import sentences


def random_fsa(seed, first_label=1, loops=True):
    rng = np.random.default_rng(seed)
    src, dst = rng.integers(0, 6, (2, 14))
    if not loops:
        src, dst = np.minimum(src, dst), np.maximum(src, dst) + 1
    final = np.where(rng.random(7) < 0.4, rng.random(7), np.inf)
    return Fsa.from_arrays(src, dst, rng.integers(first_label, 3, 14), 1.5 + rng.random(14), final, (EPSILON, "a", "b"))


@pytest.mark.parametrize("seed", range(20))
def test_epsilon_removal_agrees_with_matrix_inversion(seed):
    fsa = random_fsa(seed, first_label=0)
    steps = np.zeros((3, 7, 7))
    np.add.at(steps, (fsa.label, fsa.src, fsa.dst), np.exp(-fsa.cost))
    closure = np.linalg.inv(np.eye(7) - steps[0])
    expected, layer = {}, {(): closure[0]}
    for _ in range(5):
        expected |= {" ".join(words): mass @ np.exp(-fsa.final) for words, mass in layer.items()}
        layer = {(*w, fsa.symbols[k]): mass @ steps[k] @ closure for w, mass in layer.items() for k in (1, 2)}
    expected = {text: chance for text, chance in expected.items() if chance > 1e-12}
    assert sentences(remove_epsilons_log(fsa)) == pytest.approx(expected, rel=1e-4)


def test_epsilon_removal_keeps_to_its_budget():
    optional = [(state, state + 1, word, 0.7) for state in range(200) for word in ("a", EPSILON)]
    with pytest.raises(TooLargeError):
        remove_epsilons_log(Fsa.from_arcs(optional, {200: 0}), max_arcs=5000)


@pytest.mark.parametrize("seed", range(20))
def test_optimize_keeps_best_costs_and_is_as_small_as_openfst_makes_it(seed):
    fsa = random_fsa(seed, loops=False)
    small = optimize(fsa)
    assert sentences(small, 7, np.maximum) == pytest.approx(sentences(fsa, 7, np.maximum), rel=1e-3)
    assert len(set(zip(small.src, small.label, strict=True))) == small.num_arcs
    assert count_paths(small) == len(sentences(fsa, 7))
    theirs = kaldifst.determinize(to_openfst(trim(fsa)))
    kaldifst.minimize(theirs, delta=1e-3)
    assert small.num_states == max(theirs.num_states, 1)


def test_optimize_leaves_alone_what_it_cannot_determinise():
    endless = [(0, 1, "a", 0), (0, 2, "a", 0), (1, 1, "b", 1), (2, 2, "b", 2), (1, 3, "c", 0), (2, 3, "d", 0)]
    exponential = [
        (0, 0, "a", 0),
        (0, 0, "b", 0),
        (0, 1, "a", 0),
        *((s, s + 1, w, 0) for s in range(1, 40) for w in "ab"),
    ]
    for fsa in (Fsa.from_arcs(endless, {3: 0}), Fsa.from_arcs(exponential, {40: 0})):
        assert optimize(fsa) is fsa


def test_optimize_survives_a_negative_loop_and_no_paths():
    assert sentences(optimize(Fsa.from_arcs([(0, 0, "a", -1)], {0: 0})), 1) == pytest.approx({"": 1, "a": math.e})
    assert optimize(Fsa.from_arcs([(0, 1, "a", 0)], {})).num_arcs == 0


def test_openfst_reads_words_and_frames():
    words = Fsa.from_arcs([(0, 1, "a", 0.5)], {1: 0.25})
    frames = Fsa.from_arrays([0, 1], [1, 1], [0, 4], [0.5, 0], [np.inf, 0], words.symbols, [1, 0])
    assert to_openfst(words).to_str().split() == ["0", "1", "1", "1", "0.5", "1", "0.25"]
    assert to_openfst(frames).to_str().split() == ["0", "1", "1", "1", "0.5", "1", "1", "5", "0", "1"]
    back = from_openfst(to_openfst(words), words.symbols)
    assert all(np.array_equal(getattr(back, n), getattr(words, n)) for n in ("src", "dst", "label", "cost", "final"))


def test_openfst_start_becomes_state_0():
    fst = kaldifst.compile("2 0 1 1\n0 1 2 2\n1\n", keep_state_numbering=True)
    assert sentences(from_openfst(fst, (EPSILON, "a", "b"))) == {"a b": 1}


def test_samples_follow_the_probabilities_within_the_length_limit():
    fsa = Fsa.from_arcs([(0, 0, "a", 0.1), (0, 1, "b", 1), (0, 2, "c", 0), (1, 0, "a", 2)], {0: 3, 1: 0.5})
    expected = sentences(fsa, 3)
    drawn = Counter(map(" ".join, sample(fsa, 20_000, max_words=3)))
    shares = {text: chance / sum(expected.values()) for text, chance in expected.items()}
    assert {text: count / 20_000 for text, count in drawn.items()} == pytest.approx(shares, abs=0.01)
    assert sample(fsa, 9, seed=1) == sample(fsa, 9, seed=1) != sample(fsa, 9, seed=2)


def test_sampling_says_when_nothing_is_short_enough():
    with pytest.raises(K2garbError, match="no sentence of 1 words or fewer"):
        sample(Fsa.from_arcs([(0, 1, "a", 0), (1, 2, "a", 0)], {2: 0}), 1, max_words=1)
