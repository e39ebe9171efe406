"""Class n-grams and mixtures: their scores, their automata, and what training chooses."""

import math
import random
from itertools import product

import numpy as np
import pytest

from k2garb.lm import class_ngram
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.evaluation import coverage, perplexity
from k2garb.lm.sentences import Sentences
from k2garb.lm.smoothing import METHODS, Smoothing
from k2garb.lm.training.crossval import Folds, Recipe, Trials
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train
from tests.lm.reference import best_cost, exact_cost, jsgf, random_text

TOWNS = Classes([WordClass.of("town", {"York": 2, "New York": 1, "Rome": 1})])
TRIPS = ["from york to rome", "to new york", "a new ticket to rome", "from rome", "to york please"]


def trained(lines, classes=None, grammar=None, heldout=None, **options):
    material = TrainingData(Sentences.of(lines), grammar, classes or Classes(), heldout and Sentences.of(heldout))
    return train(material, Options(**options))


def scores(model, lines):
    return model.score(Sentences.of(lines))[0]


@pytest.mark.parametrize(("method", "order"), list(product(METHODS, [1, 2, 4])))
def test_the_automaton_has_each_sentences_path_and_back_off_only_lowers_its_cost(method, order):
    model = trained(random_text(0), lm="ngram", order=order, smoothing=method).model
    fsa, tests = model.to_fsa(), random_text(1, 15)
    wanted = -scores(model, tests)
    assert [exact_cost(fsa, words) for words in tests] == pytest.approx(wanted, abs=1e-4)
    best = np.array([best_cost(fsa, words) for words in tests])
    assert (best <= wanted + 1e-4).all()
    if order == 1 or (order == 2 and method in ("kneser-ney", "witten-bell")):
        assert best == pytest.approx(wanted, abs=1e-4)
    assert fsa.num_arcs < 2 * len(model.parts[0].ngram.index)


def test_a_class_model_sums_over_readings():
    model = trained(TRIPS, TOWNS, lm="ngram").model
    plain = class_ngram.ClassNgram(model.parts[0].ngram)
    readings = Sentences.of(["to <town>", "to new <town>"])
    whole, parted = np.exp(plain.score(readings, readings.tokens < 0))
    assert math.exp(scores(model, ["to new york"])[0]) == pytest.approx(whole / 4 + parted / 2)


@pytest.mark.parametrize("lm", ["ngram", "auto"])
def test_a_model_is_a_distribution_over_sentences_of_words(lm):
    classes = Classes([WordClass.of("x", ["a", "a b"])])
    model = trained(["a", "b", "a b", "a", "a", "b"] * 9, classes, jsgf("public <s> = a | b;"), lm=lm).model
    sentences = [words for length in range(11) for words in product("ab", repeat=length)]
    assert np.exp(scores(model, sentences)).sum() == pytest.approx(1, abs=2e-3)


def test_a_class_models_automaton_agrees_with_it():
    model = trained(TRIPS, TOWNS, lm="ngram", order=2).model
    tests = ["from rome to york please", "rome rome", "to ticket"]
    assert [best_cost(model.to_fsa(), t.split()) for t in tests] == pytest.approx(-scores(model, tests), abs=1e-4)


def test_a_mixtures_automaton_takes_the_best_part():
    model = trained(TRIPS, TOWNS, jsgf("public <s> = to (york | rome);"), order=2).model
    for text in ("to rome", "from rome please"):
        loss = best_cost(model.to_fsa(), text.split()) + scores(model, [text])[0]
        assert -1e-4 < loss < math.log(len(model.parts))


def test_names_cost_the_ngram_nothing_and_past_a_budget_their_copies_are_shared(monkeypatch):
    names = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnr", "aeiou")]
    lines = [f"{before} <town> {after}" for before, after in zip("abcdefgh", "stuvwxyz", strict=True)] + ["a <town> s"]
    model = trained(lines, Classes([WordClass.of("town", names)]), lm="ngram").model
    assert len(model.parts[0].ngram.words) == 19 and model.within_budget() is model
    monkeypatch.setattr(class_ngram, "MAX_CLASS_ARCS", 1000)
    smaller = model.within_budget()
    assert smaller.to_fsa().num_arcs < 2000 < 4000 < model.to_fsa().num_arcs
    ngram = smaller.parts[0].ngram
    assert ngram.log10("s", ["a", "<town>"]) > ngram.log10("z", ["h", "<town>"]) == ngram.log10("z", ["<town>"])
    assert sum(10 ** ngram.log10(word, ["h", "<town>"]) for word in ngram.words) == pytest.approx(1)


@pytest.mark.parametrize("classes", [None, TOWNS])
def test_perplexity_counts_sentence_ends_and_leaves_out_unknown_words(classes):
    model = trained(TRIPS, classes, lm="ngram", order=1).model
    result = perplexity(model, Sentences.of(["to paris rome", "from york"]))
    assert (result.words, result.oov, result.sentences) == (7, 1, 2)
    assert result.perplexity == pytest.approx(math.exp(-scores(model, ["to rome", "from york"]).sum() / 6))


@pytest.mark.parametrize("method", METHODS)
def test_a_trial_scores_as_a_model_trained_without_the_fold(method):
    lines = random_text(0)
    text = Sentences.of(lines)
    folds = Folds.of(text)
    tried = Trials(text, None, 4, folds).scores(Recipe(3, Smoothing(method)))
    rest = TrainingData(text.select(np.flatnonzero(folds.fold != 2)), words=text.words)
    model = train(rest, Options(lm="ngram", order=3, smoothing=method)).model
    assert tried[folds.fold == 2] == pytest.approx(scores(model, lines)[folds.fold == 2], abs=1e-4)


def test_the_order_follows_the_text():
    rng = random.Random(0)
    far = [rng.choice(["a x x b", "c x x d"]) for _ in range(100)]
    assert trained(far).report["parts"][0]["order"] == 4
    assert trained(random_text(0, 200)).report["parts"][0]["order"] == 2


def test_the_grammars_weight_follows_how_well_it_predicts():
    grammar = jsgf("public <s> = a x x x b | c x x x d;")
    inside = ["a x x x b", "c x x x d"] * 20
    assert trained(inside, grammar=grammar).model.weights[-1] == pytest.approx(0.9)
    assert trained(random_text(0), grammar=grammar).model.weights[-1] < 0.05
    assert trained(inside, grammar=grammar, heldout=random_text(0)).model.weights[-1] < 0.05


def test_held_out_text_is_not_trained_on():
    options = {"order": 2, "smoothing": "wb"}
    with_heldout = trained(random_text(0), heldout=["g g g g"] * 30, **options).model
    assert scores(with_heldout, ["g g"]) == pytest.approx(scores(trained(random_text(0), **options).model, ["g g"]))


def test_members_are_weighed_only_where_the_text_bears_it_out():
    def rome(lines, **options):
        return trained(lines, TOWNS, **options).model.classes["<town>"].phrases["rome",]

    assert rome(["to rome"] * 30) > 0.9
    assert rome(["to rome"] * 30, lm="ngram") == rome(TRIPS) == pytest.approx(0.25)


def test_the_balance_factor_is_chosen_on_text_that_was_not_trained_on():
    grammar = jsgf("public <s> = <w> <w> <w>; <w> = a | b | c | d | e;")

    def balance(heldout):
        return trained(["a b c"] * 3, grammar=grammar, heldout=heldout, lm="ngram").report["parts"][0]["balance"]

    assert balance(["e d a", "b b e"]) == 1 < 20 < balance(["a b c"])


def test_coverage_ranks_normalised_utterances():
    train_text = Sentences.of(["to rome", "to new york", "to york", "yes"])
    result = coverage(train_text, Sentences.of(["to york", "yes", "no", "no"]), TOWNS)
    assert [(p.utterance, p.count, p.train, p.test) for p in result.curve] == [
        ("to <town>", 3, 0.75, 0.25),
        ("yes", 1, 1.0, 0.5),
    ]
    assert result.parts()["unseen"] == {"sentences": 2, "utterances": 1}
