"""icefall's exports, with a tiny model that is trained here and exported in the same forms."""

import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from typing import Optional

import numpy as np
import pytest
import soundfile
import torch
from click.testing import CliRunner
from lhotse import Fbank

from k2garb import K2garbError, Recognizer, Tokens
from k2garb.acoustic import load_model
from k2garb.acoustic.icefall import OnnxModel, TorchScriptModel
from k2garb.cli.main import main
from tests.acoustic.tiny import CLIPS, GRAMMAR, TEXTS, recipe, trained

pytest.importorskip("onnxruntime", reason="needs onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*")

SAMPLES = soundfile.read(CLIPS / "order.flac", dtype="float32")[0]


class Conformer(torch.nn.Module):
    """As icefall's conformer_ctc: ``ctc_output`` is a method, and the second input is supervisions."""

    def __init__(self, model):
        super().__init__()
        self.encoder, self.output = model.encoder, model.ctc_output

    def ctc_output(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(x)

    def forward(self, x: torch.Tensor, supervision: Optional[dict[str, torch.Tensor]] = None):  # noqa: UP045
        memory, _ = self.encoder(x, torch.tensor([x.shape[1]]))
        return self.ctc_output(memory), memory, supervision


class ConformerWithLengths(Conformer):
    def forward(self, x: torch.Tensor, x_lens: torch.Tensor, warmup: float = 1.0):
        memory, lengths = self.encoder(x, x_lens)
        return self.ctc_output(memory), lengths


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(trained()[0], tmp_path / "model")


def reference():
    features = torch.from_numpy(Fbank().extract(SAMPLES, 16000))
    return trained()[1](features[None], torch.tensor([len(features)]))[0][0].detach().numpy()


def refusal(name):
    with pytest.raises(K2garbError) as error:
        Recognizer.from_grammar(GRAMMAR, name).recognize(SAMPLES)
    return str(error.value)


SCRIPTED = [pytest.param(form, marks=pytest.mark.oldest) for form in ("trusted:{}", "trusted:{}/jit_script.pt")]


@pytest.mark.parametrize("form", ["{}", "{}/model.onnx", *SCRIPTED])
def test_every_form_gives_the_networks_own_output(folder, form):
    model = load_model(form.format(folder), "cpu", exact=True)
    assert isinstance(model, TorchScriptModel if "trusted" in form else OnnxModel)
    np.testing.assert_allclose(model.log_probs(SAMPLES), reference(), atol=1e-3)
    assert len(model.log_probs(SAMPLES[8000:8800])) > 0


@pytest.mark.oldest
@pytest.mark.parametrize("family", [Conformer, ConformerWithLengths])
def test_conformers(folder, family):
    recipe().export_torchscript(family(trained()[1]), folder / "jit_script.pt")
    np.testing.assert_allclose(
        load_model(f"trusted:{folder}", "cpu", exact=True).log_probs(SAMPLES), reference(), atol=1e-3
    )


def test_decode_command(folder):
    run = CliRunner().invoke(main, ["decode", str(CLIPS), "--grammar", str(GRAMMAR), "--model", str(folder)])
    results = {result["id"]: result for result in map(json.loads, run.stdout.splitlines())}
    assert {id: result["text"] for id, result in results.items()} == TEXTS
    assert results["side_talk"]["slots"] == {"size": "small", "drink": "hot chocolate"}
    assert results["off_topic"]["transcript"] == "the train to the coast leaves early in the morning"


def test_a_torch_without_torchscript_says_what_to_do(folder, monkeypatch):
    with zipfile.ZipFile(folder / "jit_script.pt", "w") as archive:
        archive.writestr("jit_script/constants.pkl", "")
    monkeypatch.delattr(torch.jit, "load", raising=False)
    assert "cannot run TorchScript models. Give the ONNX export" in refusal(f"trusted:{folder}")


@pytest.mark.oldest
def test_torchscript_is_not_loaded_unless_trusted(folder, monkeypatch):
    (folder / "model.onnx").unlink()
    monkeypatch.setattr(torch.jit, "load", lambda *_, **__: pytest.fail("loaded"))
    assert f"trusted:{folder / 'jit_script.pt'}" in refusal(folder)
    assert Recognizer.from_grammar(GRAMMAR, folder).recognize(reference()).text == TEXTS["order"]


def test_posteriors_need_neither_torch_nor_onnxruntime(folder, tmp_path):
    np.save(tmp_path / "order.npy", reference())
    code = f"""if True:
        import sys, numpy, k2garb
        recognizer = k2garb.Recognizer.from_grammar({str(GRAMMAR)!r}, {str(folder)!r})
        print(recognizer.recognize(numpy.load({str(tmp_path / "order.npy")!r})).text)
        assert not {{"torch", "onnxruntime"}} & set(sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == TEXTS["order"]


def test_name_follows_the_weights_and_not_the_folder(folder):
    name = load_model(str(folder)).name
    assert load_model(str(trained()[0])).name == name
    recipe().export_onnx(recipe().TinyModel(64).eval(), folder / "model.onnx")
    assert load_model(str(folder)).name != name


def test_bpe_model_gives_the_one_spelling_that_training_used(folder):
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / "bpe.model"))
    tokens = pickle.loads(pickle.dumps(Tokens.from_file(folder / "tokens.txt")))
    assert len(tokens) == len(pieces)
    assert tokens.spell("chocolate") == [tuple(pieces.encode("CHOCOLATE"))]
    assert tokens.spell("café") == [tuple(pieces.encode("CAFE"))]
    assert tokens.spell("日本") == []


@pytest.mark.parametrize("place", ["exp", "zipformer/exp"])
def test_layouts_of_a_published_model_and_of_a_recipe(tmp_path, place):
    for name in (place, "data/lang_bpe_64"):
        shutil.copytree(
            trained()[0],
            tmp_path / name,
            ignore=shutil.ignore_patterns("*.txt" if name == place else "*.onnx"),
        )
    shutil.copy(tmp_path / place / "model.onnx", tmp_path / place / "model.int8.onnx")
    torch.save({}, tmp_path / place / "epoch-1.pt")
    model = load_model(str((tmp_path / place).parent))
    assert (model.path.name, len(model.tokens)) == ("model.onnx", 64)
    (tmp_path / "data/lang_phone").mkdir()
    (tmp_path / "data/lang_phone/tokens.txt").write_text("<eps> 0\nAA 1\n")
    assert "could be those of" in refusal(tmp_path / place)


def test_tokens_that_are_not_the_networks_are_refused(folder):
    lines = (folder / "tokens.txt").read_text("utf-8").splitlines()
    (folder / "tokens.txt").write_text("\n".join([*lines[:64], "▁OTHER 64"]), "utf-8")
    assert "bpe.model: Its pieces are not the model's tokens: only one of the two has '▁OTHER'" in refusal(folder)
    (folder / "bpe.model").unlink()
    assert "has 64 columns, and its tokens are 65" in refusal(folder)
    assert "has 64 columns, and its tokens are 65" in refusal(f"trusted:{folder}")


def test_another_frame_rate_is_refused(folder):
    with pytest.raises(K2garbError, match="frame_shift"):
        OnnxModel(folder / "model.onnx", Tokens.from_file(folder / "tokens.txt"), frame_shift=0.08).prepare()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "tokens.txt").unlink(), "no tokens.txt"),
        (lambda f: (f / "bpe.model").write_text("pointer"), "no SentencePiece model"),
        (lambda f: (f / "model.onnx").write_text("pointer"), "Cannot run the model"),
        (lambda f: shutil.copy(f / "model.onnx", f / "other.onnx"), "several models"),
        (
            lambda f: [(f / "model.onnx").rename(f / "encoder.onnx"), (f / "jit_script.pt").unlink(missing_ok=True)],
            "lacks its decoder",
        ),
        (lambda f: recipe().export_onnx(trained()[1], f / "model.onnx", "wenet_ctc"), "other features"),
    ],
)
def test_bad_folders(folder, spoil, message):
    spoil(folder)
    assert message in refusal(folder)


def test_a_checkpoint_or_a_wrong_path_is_named(tmp_path):
    torch.save({"model": {}}, tmp_path / "epoch-30.pt")
    assert "Export a checkpoint" in refusal(f"trusted:{tmp_path / 'epoch-30.pt'}")
    for name in (tmp_path / "absent", "exp/model.onnx", "./model"):
        assert "no such model file" in refusal(name)


def test_missing_runtime_and_device_say_what_to_install(folder, monkeypatch):
    with pytest.raises(K2garbError, match="onnxruntime-gpu"):
        load_model(str(folder), "mps").prepare()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "k2garb[onnx]" in refusal(folder)
