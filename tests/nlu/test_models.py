"""The numerical parts, each against a slow reference."""

from itertools import product

import numpy as np
import pytest

from k2garb.nlu.learnt.calibration import Calibration
from k2garb.nlu.learnt.crf import Crf, Stretch, best_paths, forward_backward
from k2garb.nlu.learnt.encoder import DEFAULT_ENCODER, DEFAULT_LAYERS, EncoderId, load_encoder
from k2garb.nlu.learnt.kernel import Kernel
from k2garb.nlu.learnt.linear import BIAS, Rows
from k2garb.nlu.learnt.reader import Frame
from k2garb.scoring import expected_calibration_error


def paths_of(scores, transitions):
    """Return the weight of every sequence of tags that does not start inside a slot."""
    paths = (path for path in product(range(len(transitions)), repeat=len(scores)) if path[0] == 0 or path[0] % 2)
    steps = np.arange(len(scores))
    return {path: np.exp(scores[steps, path].sum() + transitions[path[:-1], path[1:]].sum()) for path in paths}


def test_forward_backward_sums_over_every_path():
    rng = np.random.default_rng(0)
    scores, transitions = rng.normal(size=(6, 5)), rng.normal(size=(5, 5))
    steps = [np.array(rows) for rows in ([2, 0], [3, 1], [4], [5])]
    total, marginals, pairs = 0.0, np.zeros((6, 5)), np.zeros((5, 5))
    for rows in (np.arange(2), np.arange(2, 6)):
        weights = paths_of(scores[rows], transitions)
        total += np.log(partition := sum(weights.values()))
        for path, weight in weights.items():
            marginals[rows, path] += weight / partition
            np.add.at(pairs, (path[:-1], path[1:]), weight / partition)
    for found, expected in zip(forward_backward(scores, transitions, steps), (total, marginals, pairs), strict=True):
        np.testing.assert_allclose(found, expected)


def test_paths_come_best_first_and_within_the_beam():
    rng = np.random.default_rng(0)
    scores, transitions = rng.normal(size=(4, 3)), rng.normal(size=(3, 3))
    scores[0, 2] = -100
    weights = paths_of(scores, transitions)
    near = [path for path in weights if weights[path] >= max(weights.values()) * np.exp(-3)]
    assert [tuple(path) for path in best_paths(scores, transitions, 3)] == sorted(near, key=weights.get, reverse=True)


def test_the_kernels_features_give_its_similarities():
    vectors = np.random.default_rng(0).normal(size=(20, 1, 8)).astype(np.float32)
    features = np.concatenate(Kernel.fit(list(vectors)).features(list(vectors)))[:, 8:]
    centred = vectors[:, 0] - vectors.mean(0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    products = features @ features.T
    np.testing.assert_allclose(products / products[0, 0], np.exp(1.5 * (unit @ unit.T - 1)), atol=0.01)


def test_the_tagger_gives_exact_probabilities():
    def rows(text):
        return Rows([[BIAS, word] for word in text.split()], np.zeros((len(text.split()), 0), np.float32))

    labels = [[Stretch("x", 1, 3)], [Stretch("x", 0, 1), Stretch("y", 2, 3)], [Stretch("y", 1, 2)]]
    crf = Crf.train([rows("o a b"), rows("a o c"), rows("o b")], labels)
    sentence = rows("a b o c")
    weights = paths_of(crf.scorer.scores(sentence) @ crf.sharing, crf.transitions)
    partition, tagging = sum(weights.values()), crf.tag(sentence)
    assert tagging.stretches == [Stretch("x", 0, 2), Stretch("y", 3, 4)]
    assert tagging.probability == pytest.approx(max(weights.values()) / partition)
    first = sum(weight for path, weight in weights.items() if path[:2] == (1, 2) and path[2] != 2)
    last = sum(weight for path, weight in weights.items() if path[3] == 3)
    assert tagging.marginals == pytest.approx([first / partition, last / partition])


def test_calibration_corrects_an_overconfident_model():
    rng = np.random.default_rng(0)
    raw = rng.uniform(0.5, 1, 3000)
    right = rng.random(3000) < raw**4
    frames = [Frame("a", [], [], [], 1.0, probability, set(), (), ()) for probability in raw]
    calibration = Calibration.fit(frames[:1000], [0] * 1000, right[:1000], [])
    calibrated = [calibration.probabilities(frame, 0)[0] for frame in frames[1000:]]
    assert expected_calibration_error(raw, right) > 0.3
    assert expected_calibration_error(calibrated, right[1000:]) < 0.05


def test_the_encoder_agrees_with_transformers():
    transformers = pytest.importorskip("transformers")
    sentences = [["play", "zbigniew's", "songs"], ["to", "york"], ["from", "leeds"]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    model = transformers.AutoModel.from_pretrained(DEFAULT_ENCODER)
    for words, vectors in zip(sentences, load_encoder(EncoderId.default()).encode(sentences), strict=True):
        pieces = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        states = model(**pieces, output_hidden_states=True).hidden_states[DEFAULT_LAYERS][0].detach().numpy()
        expected = [states[np.array(pieces.word_ids()) == number].mean(0) for number in range(len(words))]
        np.testing.assert_allclose(vectors, expected, atol=0.02)
