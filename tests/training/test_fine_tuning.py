"""Fine-tuning a tiny wav2vec2 with random weights."""

import numpy as np
import pytest
import soundfile
import torch

from k2garb import Grammar, K2garbError
from k2garb.acoustic import load_model
from k2garb.audio.files import labelled_cut
from k2garb.training import GraphLoss
from tests.acoustic.checkpoints import parakeet, utterances, wav2vec2

pytest.importorskip("transformers")
from k2garb.training import FineTuner

GRAMMAR = Grammar.from_text("#JSGF V1.0; grammar g; public <order> = [a] (tea | milk) {drink};")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wav2vec2")
    wav2vec2(folder)
    return str(folder)


def order(folder, drink, samples):
    soundfile.write(folder / f"{drink}.wav", samples, 16000)
    return labelled_cut(folder / f"{drink}.wav", intent="order", slots={"drink": drink})


def loss_as_decoded(name, cut, criterion):
    log_probs = torch.as_tensor(load_model(name, "cpu").log_probs(cut.load_audio()[0]))
    return criterion(log_probs[None], [len(log_probs)], cut.supervisions).total.item() / len(log_probs)


def test_slot_labels_train_a_model_that_loads(model, tmp_path, monkeypatch):
    monkeypatch.setattr("k2garb.acoustic.transformers_ctc.fastest_precision", lambda device: "float32")
    samples = np.pad(utterances(8000)[0], 4000)
    tea, soup, silent = (
        order(tmp_path, *each) for each in (("tea", samples), ("soup", samples), ("milk", 0 * samples))
    )
    tuner = FineTuner(model, "cpu")
    criterion, examples = GraphLoss(tuner.tokens, GRAMMAR), tuner.encode([tea, soup, silent])
    before = tuner.mean_loss(examples, criterion)
    assert before == pytest.approx(loss_as_decoded(model, tea, criterion), rel=1e-4)

    assert list(tuner.train(examples, criterion, epochs=10, layers=1, learning_rate=1e-2)) == ["soup"]
    after = tuner.mean_loss(examples, criterion)
    assert after < 0.8 * before
    tuner.save(tmp_path / "adapted")
    assert after == pytest.approx(loss_as_decoded(str(tmp_path / "adapted"), tea, criterion), rel=1e-4)

    with pytest.raises(K2garbError, match=r"soup: Every supervision was skipped\. No sentence"):
        tuner.train(examples[1:], criterion)
    with pytest.raises(K2garbError, match="would replace"):
        tuner.save(model)
    with pytest.raises(K2garbError, match="trim_to_supervisions"):
        tuner.encode([tea.drop_supervisions()])


def test_another_family_is_refused(tmp_path):
    parakeet(tmp_path)
    with pytest.raises(K2garbError, match="own training script"):
        FineTuner(str(tmp_path))
