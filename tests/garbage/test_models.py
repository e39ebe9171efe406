import numpy as np
import pytest

from k2garb import GarbageModel, Grammar, K2garbError, Recognizer, Tokens
from k2garb.fsa import Fsa
from k2garb.garbage import BestToken, MeanToken, TokenBigram
from tests.builders import character_model, log_softmax, speak

MODEL = character_model()
GRAMMAR = Grammar.from_text("#JSGF V1.0; grammar g; public <erase> = erase all this;")


@pytest.mark.parametrize("blank", [0, 2, 4])
def test_built_in_columns_for_arrays_and_tensors(blank):
    torch = pytest.importorskip("torch")
    scores = log_softmax(np.random.default_rng(0).normal(size=(2, 3, 5)))
    others = np.delete(scores, blank, axis=-1)
    for model, expected in ((BestToken(), others.max(-1)), (MeanToken(), np.log(np.exp(others).mean(-1)))):
        for form in (scores, torch.tensor(scores)):
            np.testing.assert_allclose(model(form, blank), expected[..., None], atol=1e-5)


def test_the_star_model_covers_side_talk():
    recognizer = Recognizer.from_grammar(GRAMMAR, MODEL, garbage_model="star")
    assert recognizer.recognize(speak(MODEL, "hang on erase all this")).text == "GARB erase all this"


class OnlyUm(GarbageModel):
    """A "u", read through an extra column, and then the model's own "m"."""

    def __init__(self):
        self.shapes = []

    def __call__(self, log_probs, blank):
        self.shapes.append(log_probs.shape)
        return log_probs[..., MODEL.tokens.spell("u")[0]]

    def subgraph(self, tokens):
        return Fsa.from_arrays([0, 1], [1, 2], [len(tokens), *tokens.spell("m")[0]], [0, 0], [np.inf, np.inf, 0])


def test_a_subgraph_decides_what_garbage_is_and_each_utterance_is_seen_alone():
    model, batch = OnlyUm(), [speak(MODEL, f"{word} erase all this") for word in ("um", "k")]
    results = Recognizer.from_grammar(GRAMMAR, MODEL, garbage_model=model).recognize(batch, nbest=2)
    assert [result.alternatives[0].text for result in results] == ["GARB erase all this", "erase all this"]
    assert model.shapes == [(1, *scores.shape) for scores in batch]


def test_a_wrong_shape_is_named():
    class Flat(GarbageModel):
        def __call__(self, log_probs, blank):
            return log_probs.max(-1)

    with pytest.raises(K2garbError, match="Flat returned the shape"):
        Recognizer.from_grammar(GRAMMAR, MODEL, garbage_model=Flat()).recognize(speak(MODEL, "hi"))


def test_an_entry_point_adds_a_model(tmp_path, monkeypatch):
    info = tmp_path / "mine-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[k2garb.garbage]\nmine = k2garb.garbage:MeanToken\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert isinstance(Recognizer.from_grammar(GRAMMAR, MODEL, garbage_model="mine").garbage_model, MeanToken)
    with pytest.raises(K2garbError, match="best, star, mine"):
        Recognizer.from_grammar(GRAMMAR, MODEL, garbage_model="other")


TEXT = ["hang on a minute", "where did i put the other one", "so anyway we went over there"]


def test_the_bigrams_classes_are_vowels_and_consonants_where_they_take_turns():
    bigram = TokenBigram(Tokens(["<blk>", *"aobntmp"], 0), ["banana", "tomato", "potato", "nomato", "bonapa"])
    classes = bigram(np.where(np.eye(8), 0, -99.0)[None, 1:], 0)[0].argmax(1)
    assert (classes == classes[0]).tolist() == [True] * 2 + [False] * 5


def test_the_bigram_covers_side_talk_and_prefers_text_like_its_own():
    torch = pytest.importorskip("torch")
    bigram = TokenBigram(MODEL.tokens, TEXT)
    recognizer = Recognizer.from_grammar(GRAMMAR, MODEL, garbage_model=bigram, nbest=2)
    assert recognizer.recognize(speak(MODEL, "hang on erase all this")).text == "GARB erase all this"
    usual, odd = (recognizer.recognize(speak(MODEL, word)).alternatives[0].score for word in ("nowhere", "zxqvkjf"))
    assert usual > odd + 10
    assert recognizer.graph.fsa.num_arcs < 3 * Recognizer.from_grammar(GRAMMAR, MODEL).graph.fsa.num_arcs
    scores = speak(MODEL, "so")[None]
    np.testing.assert_allclose(bigram(torch.tensor(scores), 0), bigram(scores, 0))
    with pytest.raises(K2garbError, match="too few tokens"):
        TokenBigram(MODEL.tokens, ["日本"])
