import random
from itertools import product

import numpy as np
import pytest

from k2garb.errors import K2garbError
from k2garb.lm.adaptation import Adaptation, adapt
from k2garb.lm.counts import Counts
from k2garb.lm.index import NgramIndex, _sorted
from k2garb.lm.sentences import Sentences, vocabulary
from k2garb.lm.smoothing import METHODS, Smoothing, estimate
from k2garb.lm.training.floor import with_floor
from tests.lm.reference import count, random_text, textbook


def counted(sentences, order, extra=()):
    text = Sentences.of(sentences)
    return Counts.of_text(text.over(vocabulary(text.words, extra)), order)


def distributions(model):
    """Return a row of probabilities for every n-gram of the model, taken as a history."""
    words = np.arange(1, len(model.words))
    nodes = np.repeat(np.arange(len(model.index)), len(words))
    return np.exp(model.step(nodes, np.tile(words, len(model.index)))[0]).reshape(-1, len(words))


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_counts_equal_those_of_a_dictionary(order):
    text = random_text(order)
    assert counted(text, order).to_dict() == count(text, order)


def test_counts_add_across_vocabularies():
    first, second = random_text(0), random_text(1, words="xyzab")
    assert (counted(first, 3) + counted(second, 3)).to_dict() == count(first + second, 3)


def test_suffixes_are_the_same_when_looked_up():
    index = counted(random_text(0), 4).index
    assert (NgramIndex(index.words, index.keys, index.bounds).suffix == index.suffix).all()


def test_keys_too_large_to_pack_still_sort():
    keys, rows = _sorted(np.array([2**62, 5, 2**61]), np.array([7, 8, 9]))
    assert (keys.tolist(), rows.tolist()) == ([5, 2**61, 2**62], [8, 9, 7])


@pytest.mark.parametrize(("method", "order", "size"), list(product(METHODS, [1, 2, 3, 4], [5, 150])))
def test_each_method_equals_its_formula(method, order, size):
    text = random_text(order, size, "abcdefghijkl")
    model = estimate(counted(text, order, ["unseen"]), Smoothing(method))
    expected = textbook(count(text, order), model.words[1:], order, method)
    rng = random.Random(0)
    for sentence in [*text[:4], *(rng.choices(model.words[2:], k=4) for _ in range(4))]:
        words = ["<s>", *sentence, "</s>"]
        wanted = [expected(words[i], tuple(words[max(0, i - order + 1) : i])) for i in range(1, len(words))]
        got = np.exp(model.score_tokens(model.encode(Sentences.of([sentence]))))[1:]
        assert got == pytest.approx(wanted, rel=1e-4)


CORPORA = {
    "one word": lambda order: counted(["yes"], order),
    "one line": lambda order: counted(["go to the kitchen"], order, ["unseen"]),
    "no singletons": lambda order: counted(random_text(0, 10) * 50, order, ["unseen"]),
    "every pair seen": lambda order: counted(["a a", "", "a"] * 9, order),
    "fractions": lambda order: counted(random_text(1), order) * 0.37,
    "tiny fractions": lambda order: counted(random_text(2), order, ["unseen"]) * 1e-7,
    "nothing": lambda order: counted([], order, ["a", "b"]),
}


@pytest.mark.parametrize(("method", "order", "corpus"), list(product(METHODS, [1, 2, 3, 6], CORPORA)))
def test_every_history_sums_to_one_and_no_word_gets_zero(method, order, corpus):
    rows = distributions(estimate(CORPORA[corpus](order), Smoothing(method)))
    assert rows.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert rows.min() > 0


def test_absolute_discounting_is_hlstats_back_off_bigram():
    model = estimate(counted(["a b", "a b", "a c"], 2), Smoothing("absolute", 0.25))
    assert 10 ** model.log10("b", ["a"]) == pytest.approx(1.75 / 3)
    assert 10 ** model.log10("a", ["a"]) == pytest.approx(0.5 / 3 / (1 - 3 / 9) * 3 / 9)


def test_a_floor_lifts_rare_words_and_keeps_the_others_in_proportion():
    plain = estimate(counted(["a b"] * 60 + ["a c"] * 30 + ["d e"], 2), Smoothing("absolute"))
    model = with_floor(plain, 0.02)
    rows = distributions(model)
    assert rows.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert rows.min() == pytest.approx(0.02)
    assert 10 ** (model.log10("b", ["a"]) - model.log10("c", ["a"])) == pytest.approx(59.5 / 29.5)


def test_the_papers_floor_is_refused_for_fifty_words():
    with pytest.raises(K2garbError, match="each of 51 words"):
        with_floor(estimate(counted([[f"w{i}" for i in range(50)]], 2), Smoothing("absolute")), 0.02)


@pytest.mark.parametrize(("method", "order", "tilt"), list(product(METHODS, [1, 3], [0, 0.5, 1])))
def test_an_adapted_model_sums_to_one_and_moves_towards_its_counts(method, order, tilt):
    general = estimate(counted(random_text(0), order), Smoothing(method))
    own = Sentences.of(random_text(1, 10, "abc"))
    model = adapt(general, Counts.of_text(own, order), Adaptation(tilt=tilt))
    assert distributions(model).sum(1) == pytest.approx(1, abs=1e-4) and distributions(model).min() > 0
    assert model.score_tokens(model.encode(own)).sum() > general.score_tokens(general.encode(own)).sum()


def test_adapting_to_nothing_changes_nothing():
    general = estimate(counted(random_text(0), 3), Smoothing())
    model = adapt(general, counted([], 3), Adaptation())
    assert distributions(model) == pytest.approx(distributions(general), abs=1e-5)
