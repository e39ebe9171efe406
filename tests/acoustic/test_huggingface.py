"""The families that transformers runs, a model's fingerprint, and the Hub's cache."""

import hashlib
import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file

from k2garb import AcousticModel, K2garbError, hub
from k2garb.acoustic import load_model
from tests.acoustic.checkpoints import LETTERS, SIZES, saved, through_transformers, utterances, wav2vec2

UTTERANCES = utterances(16000, 4100, 9000)
REVISION = "a" * 40


@pytest.fixture(autouse=True)
def _caches(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.mark.parametrize(("norm", "stable"), [("layer", True), ("layer", False), ("group", False)])
def test_only_a_network_that_masks_padding_gets_batches(tmp_path, monkeypatch, norm, stable):
    network, extractor = wav2vec2(tmp_path, feat_extract_norm=norm, do_stable_layer_norm=stable)
    monkeypatch.setattr("k2garb.acoustic.huggingface.is_gpu", lambda _: True)
    model = load_model(str(tmp_path), "cpu", exact=True)
    assert model.batches == (norm == "layer")
    for output, samples in zip(model.forward_batch(UTTERANCES), UTTERANCES, strict=True):
        np.testing.assert_allclose(output, through_transformers(network, extractor, samples), atol=1e-4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("network", "config", "extractor", "options"),
    [
        ("Lasr", "LasrCTC", "Lasr", {"encoder_config": {**SIZES, "subsampling_conv_channels": 8}}),
        ("OmniASR", "OmniASRCTC", "OmniASR", {"audio_config": {**SIZES, "conv_dim": [4] * 7}, "pad_token_id": 1}),
        pytest.param(
            *("GraniteSpeech5", "GraniteSpeech5CTC", "GraniteSpeech5", {"encoder_config": {**SIZES, "vocab_size": 30}}),
            marks=pytest.mark.oldest,  # Its features need torchaudio.
        ),
    ],
)
def test_other_families(tmp_path, monkeypatch, network, config, extractor, options, precision):
    config = getattr(transformers, f"{config}Config")(vocab_size=len(LETTERS), **options)
    extractor = getattr(transformers, f"{extractor}FeatureExtractor")()
    network, _ = saved(tmp_path, getattr(transformers, f"{network}ForCTC")(config), extractor)
    monkeypatch.setattr("k2garb.acoustic.transformers_ctc.fastest_precision", lambda _: precision)
    model, (samples,) = load_model(str(tmp_path), "cpu"), utterances(64000)
    output = model.forward(samples)
    assert (model.tokens.blank, len(output) * model.frame_shift) == (0, pytest.approx(4, abs=0.2))
    tolerance = 1e-4 if precision == "float32" else 0.1
    np.testing.assert_allclose(output, through_transformers(network, extractor, samples), atol=tolerance)


def test_a_language_loads_its_adapter_and_vocabulary(tmp_path):
    network, extractor = wav2vec2(tmp_path, adapter_attn_dim=4, do_stable_layer_norm=True, feat_extract_norm="layer")
    english, french = json.loads((tmp_path / "vocab.json").read_text()), {"é": 0, "<pad>": 1, "|": 2}
    (tmp_path / "vocab.json").write_text(json.dumps({"eng": english, "fra": french}))
    (tmp_path / "tokenizer_config.json").write_text('{"target_lang": "eng"}')
    network.lm_head = torch.nn.Linear(32, 3)
    own = {name: weight for name, weight in network.state_dict().items() if "adapter" in name or "lm_head" in name}
    save_file({name: weight.normal_() for name, weight in own.items()}, tmp_path / "adapter.fra.safetensors")
    default, model = load_model(str(tmp_path), "cpu", exact=True), load_model(f"{tmp_path}:fra", "cpu", exact=True)
    assert (len(default.tokens), model.tokens.symbols, model.tokens.blank) == (30, tuple(french), 1)
    assert model.name != default.name and model.weights_id != default.weights_id
    expected = through_transformers(network, extractor, UTTERANCES[0])
    np.testing.assert_allclose(model.forward(UTTERANCES[0]), expected, atol=1e-4)
    with pytest.raises(K2garbError, match="no adapter for 'deu'"):
        load_model(f"{tmp_path}:deu")


@pytest.mark.parametrize("large", [False, True])
def test_the_fingerprint_follows_the_output_and_not_the_folder(tmp_path, monkeypatch, large):
    monkeypatch.setattr(hub, "_WORTH_REMEMBERING", 0 if large else 1 << 30)
    wav2vec2(tmp_path / "first")
    folder = shutil.copytree(tmp_path / "first", tmp_path / "moved")
    seen = [load_model(str(tmp_path / "first")).fingerprint, load_model(str(folder), exact=True).fingerprint]
    assert load_model(str(folder)).fingerprint == seen[0]
    for name, old, new in [
        ("model.safetensors", (folder / "model.safetensors").read_bytes()[-400:-396], b"\0\0\0\1"),
        ("vocab.json", b'"A"', b'"1"'),
        ("preprocessor_config.json", b'"do_normalize": true', b'"do_normalize": false'),
    ]:
        (folder / name).write_bytes(new.join((folder / name).read_bytes().rsplit(old, 1)))
        seen.append(load_model(str(folder)).fingerprint)
    assert len(set(seen)) == 5
    assert AcousticModel(LETTERS, 0.02).fingerprint is None


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """A model ``own/tiny`` in the cache, behind a mock Hub that records the revision of each request."""
    published, root = tmp_path / "published", tmp_path / "hub/models--own--tiny"
    wav2vec2(published)
    snapshot, requests = shutil.copytree(published, root / "snapshots" / REVISION), []
    (root / "refs").mkdir()
    (root / "refs/main").write_text(REVISION)
    from_cache = huggingface_hub.snapshot_download

    def download_file(repository, name, revision):
        requests.append(revision)
        return shutil.copy(published / name, snapshot)

    def download_snapshot(repository, revision=None, local_files_only=False, **options):
        if not local_files_only:
            for file in published.glob("*.json"):
                download_file(repository, file.name, revision)
        return from_cache(repository, local_files_only=True, **options)

    def list_files(repository, revision):
        requests.append(revision)
        digest = hashlib.sha256((published / "model.safetensors").read_bytes()).hexdigest()
        return [SimpleNamespace(path="model.safetensors", lfs=SimpleNamespace(sha256=digest))]

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download_snapshot)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download_file)
    monkeypatch.setattr(huggingface_hub, "list_repo_tree", list_files)
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("reached for the network"))
    return snapshot, requests


def test_a_cached_model_makes_no_request(cached):
    model = load_model("own/tiny", "cpu")
    assert model.fingerprint and len(model.forward(UTTERANCES[0])) == 49
    assert cached[1] == []


@pytest.mark.parametrize("lost", ["vocab.json", "preprocessor_config.json", "model.safetensors"])
def test_half_a_download_is_completed_from_the_same_revision(cached, lost):
    snapshot, requests = cached
    fingerprint = load_model("own/tiny", "cpu").fingerprint
    (snapshot / lost).unlink()
    model = load_model("own/tiny", "cpu")
    assert model.fingerprint == fingerprint
    assert (snapshot / lost).exists() == (lost != "model.safetensors")
    assert len(model.forward(UTTERANCES[0])) == 49
    assert set(requests) == {REVISION}


def test_a_model_of_text_is_refused_as_that(tmp_path):
    config = {"model_type": "bert", "architectures": ["BertModel"], "vocab_size": 9}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(K2garbError, match="bert model is neither a CTC model nor a transducer"):
        load_model(str(tmp_path))
