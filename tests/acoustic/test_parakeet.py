"""Our Parakeet against transformers', and the converted copy of its weights."""

import pickle
import platform
import sys

import numpy as np
import pytest
import torch

from k2garb import K2garbError
from k2garb.acoustic import load_model, precision
from k2garb.acoustic.parakeet import int8, weights
from tests.acoustic.checkpoints import parakeet, through_transformers, utterances

UTTERANCES = utterances(12800, 801, 20000, 5130, 12799)
needs_x86 = pytest.mark.skipif(not precision.has_int8(torch.device("cpu")), reason="needs an x86 CPU")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The folder, and transformers' output for each utterance."""
    folder = tmp_path_factory.mktemp("parakeet")
    network, extractor = parakeet(folder)
    return str(folder), [through_transformers(network, extractor, samples) for samples in UTTERANCES]


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets/k2garb/weights"


@pytest.fixture(params=["bfloat16", pytest.param("int8", marks=needs_x86)])
def fast(request, monkeypatch):
    native = "bfloat16" if request.param == "bfloat16" else "float32"
    monkeypatch.setattr("k2garb.acoustic.parakeet.ctc.fastest_precision", lambda _: native)
    return request.param


@pytest.mark.parametrize("together", [False, True])
def test_it_gives_transformers_output_alone_and_in_a_batch(tiny, together, monkeypatch):
    monkeypatch.setattr("k2garb.acoustic.huggingface.is_gpu", lambda _: together)
    model = load_model(tiny[0], "cpu", exact=True)
    assert (model.batches, model.frame_shift) == (together, 0.08)
    outputs = model.forward_batch(UTTERANCES)
    assert [len(output) for output in outputs] == [10, 1, 16, 4, 10]
    for output, expected in zip(outputs, tiny[1], strict=True):
        np.testing.assert_allclose(output, expected[: len(output)], atol=2e-4)


def test_a_faster_precision_is_near_float32_and_is_converted_once(tiny, fast, copies, monkeypatch):
    output, expected = load_model(tiny[0], "cpu").forward(UTTERANCES[2]), tiny[1][2]
    assert 1e-4 < np.linalg.norm(output - expected) / np.linalg.norm(expected - expected.mean()) < 0.06
    (copy,) = copies.iterdir()
    assert fast in copy.name
    with monkeypatch.context() as patch:
        patch.delattr(weights, "_converted")
        assert np.array_equal(load_model(tiny[0], "cpu").forward(UTTERANCES[2]), output)
    copy.write_bytes(copy.read_bytes()[:-100])
    assert np.array_equal(load_model(tiny[0], "cpu").forward(UTTERANCES[2]), output)


def test_a_cache_that_cannot_be_written_changes_nothing(tiny, fast, copies, monkeypatch):
    output = load_model(tiny[0], "cpu").forward(UTTERANCES[0])
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(next(copies.iterdir()) / "in a file"))
    np.testing.assert_allclose(load_model(tiny[0], "cpu").forward(UTTERANCES[0]), output, atol=1e-5)


def test_new_weights_get_a_new_copy_and_old_copies_go(tmp_path, fast, copies, monkeypatch):
    outputs = set()
    for seed in range(4):
        parakeet(tmp_path / "model", seed)
        outputs.add(load_model(str(tmp_path / "model"), "cpu").forward(UTTERANCES[1]).tobytes())
        monkeypatch.setattr(weights, "_CACHE_BYTES", 3.5 * next(copies.iterdir()).stat().st_size)
    assert (len(outputs), len(list(copies.iterdir()))) == (4, 3)


def test_arm_gets_no_int8_whatever_engine_torch_names(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert not precision.has_int8(torch.device("cpu"))


@needs_x86
def test_one_large_frame_costs_the_others_no_precision_in_int8():
    torch.manual_seed(0)
    weight, bias, frames = torch.randn(32, 64), torch.randn(32), torch.randn(1, 20, 64)
    frames[0, 0] *= 1000
    with int8.packing():
        layer = int8.Int8Linear(**int8.quantise(weight), bias=bias)
    exact = frames @ weight.T + bias
    assert int8.works() and 0 < ((layer(frames) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.03


def test_missing_weights_are_named(tmp_path):
    from safetensors.torch import load_file, save_file

    parakeet(tmp_path)
    tensors = load_file(tmp_path / "model.safetensors", backend="pread")
    del tensors["encoder.layers.1.norm_out.weight"]
    save_file(tensors, tmp_path / "model.safetensors")
    with pytest.raises(K2garbError, match=r"lacks the weights encoder\.layers\.1\.norm_out\.weight"):
        load_model(str(tmp_path), "cpu").prepare()


def test_a_loaded_model_is_pickled_without_its_weights(tiny):
    model = load_model(tiny[0], "cpu")
    output, pickled = model.log_probs(UTTERANCES[0]), pickle.dumps(model)
    assert len(pickled) < 10_000
    assert np.array_equal(pickle.loads(pickled).log_probs(UTTERANCES[0]), output)


def test_it_needs_no_transformers(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setitem(sys.modules, "k2garb.acoustic.transformers_ctc", None)
    assert load_model(tiny[0], "cpu").forward(UTTERANCES[0]).shape == tiny[1][0][:10].shape
