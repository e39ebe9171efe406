"""The graph loss against brute force, torch's CTC loss and k2."""

import itertools
import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from k2garb import Grammar, K2garbError, Tokens
from k2garb.fsa.forward import ctc_forward, ctc_occupancy
from k2garb.training import GraphLoss, loss
from tests.builders import character_model, subword_model

LETTERS = Tokens(["<blk>", "a", "|", "b"], 0)
GRAMMAR = Grammar.from_text("#JSGF V1.0; grammar g; public <go> = [a | a | b a] (a | b) {way} [b]; public <no> = abb;")


def supervision(text=None, id="one", **custom):
    return SimpleNamespace(id=id, text=text, custom=custom)


def logits(*shape):
    return torch.randn(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)


def gradient(value, inputs):
    return torch.autograd.grad(value, inputs, retain_graph=True)[0]


def test_forward_and_backward_on_random_automata():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        src, dst = rng.integers(3, size=(2, 6), dtype=np.int32)
        label, cost = rng.integers(1, 3, 6), rng.random(6, np.float32)
        fsa, scores = (src, dst, label, cost, np.array([np.inf, 0.5, 0], np.float32)), rng.normal(size=(4, 3))
        total, expected = 0.0, np.zeros_like(scores)
        for columns in itertools.product(range(3), repeat=4):
            mass = np.eye(3)[0]
            for token in (column for column, _ in itertools.groupby(columns) if column):
                mass = np.bincount(dst, mass[src] * np.exp(-cost) * (label == token), 3)
            weight = mass @ np.exp(-fsa[4]) * np.exp(scores[range(4), columns].sum())
            total += weight
            expected[range(4), columns] += weight
        assert np.exp(ctc_forward(*fsa, scores, 0)[0]) == pytest.approx(total, rel=1e-5)
        np.testing.assert_allclose(ctc_occupancy(*fsa, scores, 0)[1] * total, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("given", "pattern"),
    [
        (supervision("A AB"), r"a\|ab\|?"),
        (supervision("aa"), r"aa\|?"),
        (supervision(""), ""),
        (supervision("a GARB GARB"), r"a\|G+\|?"),
        (supervision('"GARB," a'), r"G+\|a\|?"),
        (supervision("bb"), r"b\|?b\|?"),
        (supervision("[noise] <unk> b"), r"G+\|b\|?"),
        (supervision(intent="go", slots={"way": "B"}), r"(a\||b\|a\|)?b(\|b)?\|?"),
        (supervision(intent="no"), r"abb\|?"),
    ],
)
def test_each_allowed_labelling_of_the_frames_counts_once(given, pattern):
    inputs = logits(5, 4)
    log_probs = inputs.log_softmax(1)
    scores = torch.cat([log_probs, log_probs[:, 1:].exp().mean(1, keepdim=True).log() - 0.7], 1)
    allowed = [
        columns
        for columns in itertools.product(range(5), repeat=5)
        if re.fullmatch(pattern, "".join(["", *"a|bG"][column] for column, _ in itertools.groupby(columns)))
    ]
    expected = -scores[torch.arange(5), torch.tensor(allowed)].sum(1).logsumexp(0)
    found = GraphLoss(LETTERS, GRAMMAR, garbage_penalty=0.7)(log_probs[None], [5], [given]).total
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(gradient(found, inputs), gradient(expected, inputs))


def test_transcripts_give_torchs_ctc_loss():
    model = subword_model()
    symbols, blank = model.tokens.symbols, model.tokens.blank
    tokens = Tokens(symbols, blank, lambda word: model.tokens.spell(word)[0])
    texts, lengths = ["the large latte", "a a", "no", ""], [40, 3, 17, 5]
    targets = [[token for word in text.split() for token in tokens.spell(word)[0]] for text in texts]
    inputs = logits(4, 40, len(tokens))
    log_probs = inputs.log_softmax(2)
    joined, sizes = torch.tensor([token for row in targets for token in row]), list(map(len, targets))
    expected = torch.nn.functional.ctc_loss(log_probs.transpose(0, 1), joined, lengths, sizes, blank, "none")
    found = GraphLoss(tokens)(log_probs, torch.tensor(lengths), list(map(supervision, texts)))
    torch.testing.assert_close(found.losses, expected)
    weights = torch.arange(4.0)
    torch.testing.assert_close(*(gradient((each * weights).sum(), inputs) for each in (found.losses, expected)))
    assert (found.frames, found.skipped) == (65, {})


@pytest.mark.k2
@pytest.mark.parametrize("model", [character_model, subword_model])
def test_k2_gives_the_same_sums_and_gradients(model):
    import k2

    tokens, lengths = model().tokens, [40, 30, 20]
    batch = [supervision("the GARB large latte"), supervision(intent="go", slots={"way": "a"}), supervision("a a")]
    criterion, inputs = GraphLoss(tokens, GRAMMAR), logits(3, 40, len(tokens))
    log_probs = inputs.float().log_softmax(2)
    segments = torch.tensor([[row, 0, length] for row, length in enumerate(lengths)], dtype=torch.int32)
    dense = k2.DenseFsaVec(criterion.with_garbage(log_probs, lengths), segments)
    expected = k2.ctc_loss(criterion.to_k2(batch), dense, output_beam=1000, reduction="none").float()
    found = criterion(log_probs, lengths, batch).losses
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(gradient(found.sum(), inputs), gradient(expected.sum(), inputs), atol=1e-4, rtol=0)


def test_bad_supervisions_are_skipped_by_id_and_spoil_nothing(caplog, monkeypatch):
    monkeypatch.setattr(loss, "MAX_CELLS", 300)
    bad = {
        "too long": supervision("a a a a", "long"),
        "No sentence": supervision(None, "meaning", intent="go", slots={"way": "c"}),
        "malformed": supervision(None, "labels", intent="go", slots="a"),
        "cannot spell": supervision("xyz", "spelling"),
        "neither": supervision(None, "nothing"),
        "memory": supervision("ab " * 30, "huge"),
        "NaN": supervision("GARB", "nan"),
        "no string": supervision(float("nan"), "missing"),
    }
    log_probs = logits(9, 6, 4).detach().log_softmax(2).float()
    log_probs[0, 5] = log_probs[7, 2, 1] = torch.nan
    log_probs[0, 1, 3] = log_probs[0, 0, 1:] = -torch.inf
    criterion, good = GraphLoss(LETTERS, GRAMMAR), supervision("a GARB")
    found = criterion(log_probs.requires_grad_(), [5] + [6] * 8, [good, *bad.values()])
    for cause, one in bad.items():
        assert cause in found.skipped[one.id]
        assert repr(one.id) in caplog.text
    assert (found.frames, len(found.skipped)) == (5, 8)
    assert found.total == criterion(log_probs[:1, :5], [5], [good]).total > 0
    grad = gradient(found.total, log_probs)
    assert grad[0].sum().item() == pytest.approx(-5)
    assert not grad[1:].any()
    with pytest.raises(K2garbError, match=r"^meaning: No sentence"):
        criterion.graph(bad["No sentence"])


def test_a_copy_for_another_process_gives_the_same_loss():
    criterion = GraphLoss(LETTERS, GRAMMAR)
    given = logits(1, 5, 4).log_softmax(2), [5], [supervision(intent="no")]
    assert criterion(*given).total == pickle.loads(pickle.dumps(criterion))(*given).total > 0


def test_logits_are_refused_unless_they_are_meant():
    given = torch.ones(1, 5, 4), [5], [supervision("a")]
    with pytest.raises(K2garbError, match="log_softmax"):
        GraphLoss(LETTERS)(*given)
    assert GraphLoss(LETTERS, normalised=False)(*given).total < 0


def test_wrong_shapes_are_refused():
    criterion, batch = GraphLoss(LETTERS), [supervision("a")]
    with pytest.raises(K2garbError, match="batch, frames, columns"):
        criterion(torch.zeros(5, 1, 4), [5], batch)
    with pytest.raises(K2garbError, match="after subsampling"):
        criterion(torch.zeros(1, 5, 4), [20], batch)
