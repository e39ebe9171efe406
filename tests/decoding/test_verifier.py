"""The likelihood ratio against brute force, and what the fitted verifier must say whatever its data."""

import itertools
import json
from importlib.resources import files
from typing import get_args

import numpy as np
import pytest

from k2garb import Grammar, Recognizer, Tokens
from k2garb.decoding.ctc_scorer import CtcScorer
from k2garb.decoding.verifier import WEIGHTS_FILE, Features
from tests.builders import character_model, log_softmax, speak, subword_model

GRAMMAR = Grammar.from_text("""#JSGF V1.0; grammar test;
public <order> = can i get a (latte | mocha) {drink};
public <spell> = the letter (m | n) {letter};
public <dim> = lights to thirteen percent;
""")


@pytest.mark.parametrize("seed", range(3))
def test_the_ratio_sums_over_all_alignments_and_spellings(seed):
    tokens = Tokens(["<pad>", "|", "a", "b"], 0)
    log_probs = log_softmax(np.random.default_rng(seed).normal(0, 2, (6, 4)))
    sums = {}
    for path in itertools.product(range(4), repeat=6):
        text = "".join(tokens.symbols[column] for column, _ in itertools.groupby(path) if column).strip("|")
        sums[text] = np.logaddexp(sums.get(text, -np.inf), log_probs[range(6), path].sum())
    scorer = CtcScorer(log_probs, tokens, {"bb": ["ba"]}, [[2, 3]], [(0, 6)])
    assert scorer.mismatch(0, 1, ["aa"]).ratio == pytest.approx(sums["ab"] - sums["aa"], abs=1e-4)
    assert scorer.mismatch(0, 1, ["bb"]).ratio == pytest.approx(
        sums["ab"] - np.logaddexp(sums["bb"], sums["ba"]), abs=1e-4
    )
    assert scorer.mismatch(0, 1, []).ratio == pytest.approx(sums["ab"] - sums[""], abs=1e-4)


def test_the_weights_are_for_todays_features():
    stored = json.loads((files("k2garb.decoding") / WEIGHTS_FILE).read_text())
    for regressions in stored.values():
        assert {name: list(own) for name, own in regressions.items()} == {
            kind.__name__: ["bias", *kind._fields] for kind in get_args(Features)
        }


def blend(model, heard, meant, gap):
    """Log-probs in which ``meant`` is ``gap`` behind ``heard`` at each frame where they differ."""
    first, second = speak(model, heard), speak(model, meant)
    return log_softmax(np.maximum(first, second - gap))


@pytest.fixture(scope="module", params=[character_model, subword_model])
def recognizer(request):
    return Recognizer.from_grammar(GRAMMAR, request.param())


def test_a_misspelling_is_believed_less_as_the_model_grows_sure_of_it(recognizer):
    results = [
        recognizer.recognize(blend(recognizer.model, "can i get a moccu", "can i get a mocha", gap))
        for gap in (0.2, 3, 12)
    ]
    assert (results[0].slots, results[0].transcript) == ({"drink": "mocha"}, "can i get a mocha")
    assert results[0].greedy == "can i get a moccu"
    assert results[0].confidence > results[1].confidence > results[2].confidence


def test_a_close_rival_lowers_its_slots_confidence(recognizer):
    close, far = recognizer.recognize([blend(recognizer.model, "the letter m", "the letter n", g) for g in (0.1, 12)])
    assert close.confidence < 0.7 < 0.9 < far.confidence
    assert (close.candidate or close).commands[0].slot_confidence["letter"] < far.commands[0].slot_confidence["letter"]


@pytest.mark.parametrize("said", ["lights to thirty percent", "can i get a lotto", "can i get a matcha"])
def test_another_word_that_was_clearly_said_is_refused(recognizer, said):
    result = recognizer.recognize(speak(recognizer.model, said, margin=16))
    assert (result.status, result.transcript) == ("rejected", said)


def test_the_peak_is_the_worst_frames_loss():
    tokens = Tokens(["<pad>", "|", "a", "b"], 0)
    logits = np.full((3, 4), -40.0)
    logits[:, 2], logits[:, 3] = 0, [-1, -5, -2]
    logits[1] = [-40, -40, -5, 0]
    scorer = CtcScorer(log_softmax(logits), tokens, {}, [[2, 3, 2]], [(0, 3)])
    assert scorer.mismatch(0, 1, ["bab"]) == pytest.approx((1 + 5 + 2, 5), abs=1e-3)
