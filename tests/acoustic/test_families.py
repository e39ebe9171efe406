"""Callables, Hugging Face folders and torchaudio's bundles. The networks are tiny, with random weights."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from k2garb import K2garbError, Recognizer
from k2garb.acoustic import CallableModel, load_model
from tests.acoustic.tiny import GRAMMAR
from tests.builders import character_model, speak

SAMPLES = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
LETTERS = character_model()
STOP = speak(LETTERS, "stop")


class Module(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.from_numpy(STOP) + 5)

    def forward(self, samples):
        assert samples.shape[0] == 1
        assert not self.training
        return self.logits[None], None


@pytest.mark.parametrize("function", [lambda _: STOP, lambda _: torch.from_numpy(STOP)[None], Module()])
def test_callables(function):
    model = CallableModel(function, LETTERS.tokens, 0.02)
    assert Recognizer.from_grammar(GRAMMAR, model).recognize(SAMPLES).intent == "stop"


@pytest.mark.parametrize(("output", "message"), [(STOP[:, 1:], "29 columns, and its tokens are 30"), ("a", "a str")])
def test_a_callable_of_other_tokens_is_refused_before_decoding(output, message):
    with pytest.raises(K2garbError, match=message):
        Recognizer.from_grammar(GRAMMAR, CallableModel(lambda _: output, LETTERS.tokens, 0.02)).recognize(SAMPLES)


def test_unnamed_callables_share_no_stored_posteriors():
    assert len({CallableModel(len, LETTERS.tokens, 0.02).name for _ in range(2)} - {None}) == 2


def test_hugging_face_folder(tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs transformers")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Wav2Vec2Config(vocab_size=len(LETTERS.tokens), conv_dim=[4] * 7, **sizes)
    torch.manual_seed(0)
    network = transformers.Wav2Vec2ForCTC(config).eval()
    network.save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(tmp_path)
    (tmp_path / "vocab.json").write_text(json.dumps({s: i for i, s in enumerate(LETTERS.tokens.symbols)}))
    model = load_model(str(tmp_path), "cpu", exact=True)
    assert (model.frame_shift, model.tokens.symbols) == (0.02, LETTERS.tokens.symbols)
    margin = SAMPLES[:4800] / 1000
    samples = np.concatenate([margin, SAMPLES[:16000], margin])  # Not noisy, not tightly cut, and with no long pause.
    expected = network(torch.from_numpy(samples)[None]).logits[0].log_softmax(-1).detach()
    np.testing.assert_allclose(model.log_probs(samples), expected, atol=1e-5)
    np.testing.assert_allclose(load_model(str(tmp_path), "cpu").log_probs(samples), expected, atol=0.05)

    (tmp_path / "model.safetensors").write_bytes(b"pointer")
    with pytest.raises(K2garbError, match="Cannot load the model"):
        load_model(str(tmp_path), "cpu").prepare()


@pytest.mark.oldest
def test_torchaudio_bundle(tmp_path, monkeypatch):
    import torchaudio

    real = torchaudio.pipelines.WAV2VEC2_ASR_BASE_960H
    layers = [(4, kernel, stride) for _, kernel, stride in real._params["extractor_conv_layer_config"]]
    sizes = {"encoder_embed_dim": 48, "encoder_num_layers": 1, "encoder_ff_interm_features": 8}
    params = {**real._params, **sizes, "extractor_conv_layer_config": layers}
    network = torchaudio.models.wav2vec2_model(**params).eval()
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(network.state_dict(), tmp_path / "hub/checkpoints" / real._path)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    tiny = replace(real, _params=params, _remove_aux_axis=())
    monkeypatch.setattr(torchaudio.pipelines, "WAV2VEC2_ASR_BASE_960H", tiny)

    model = load_model("torchaudio:WAV2VEC2_ASR_BASE_960H", "cpu", exact=True)
    assert model.frame_shift == 0.02
    assert [real.get_labels()[column] for column in model.tokens.spell("it's")[0]] == list("IT'S")
    expected = network(torch.from_numpy(SAMPLES)[None])[0][0].log_softmax(-1).detach()
    np.testing.assert_allclose(model.log_probs(SAMPLES), expected, atol=1e-5)
    with pytest.raises(K2garbError, match="Choose one of: HUBERT_ASR_LARGE"):
        load_model("torchaudio:WAV2VEC2_BASE")


def test_torchaudio_absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchaudio", None)
    with pytest.raises(K2garbError, match="Install the torchaudio build"):
        load_model("WAV2VEC2_ASR_BASE_960H")
