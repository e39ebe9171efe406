"""Train a stand-in for an icefall model in seconds, and export it in icefall's forms.

It learns the demo's three synthetic clips by heart and recognises nothing else. Needs ``pip install onnx``.
"""

import inspect
import io
import warnings
from pathlib import Path

import click
import onnx
import sentencepiece
import soundfile
import torch
from lhotse import Fbank

CLIPS = Path(__file__).resolve().parents[1] / "demo/clips"
PHRASES = {
    "order": ["CAN I GET A LARGE COFFEE WITH MILK"],
    "side_talk": ["WELL LET ME SEE", "I WOULD LIKE A SMALL HOT CHOCOLATE", "WHERE DID I LEAVE MY KEYS"],
    "off_topic": ["THE TRAIN TO THE COAST LEAVES EARLY IN THE MORNING"],
}
ALPHABET = "THE QUICK BROWN FOX DOESN'T JUMP OVER A LAZY DOG"
WIDTH = 64
INSET = 3  # Frames. A real model's tokens lie inside a phrase, so its pauses look longer than they are.


class Encoder(torch.nn.Module):
    """Has the interface of a Zipformer's, and gives as many frames."""

    def __init__(self) -> None:
        super().__init__()
        shapes = ((80, 1, 0), (WIDTH, 2, 0), (WIDTH, 1, 0), (WIDTH, 2, 1))
        convolutions = [torch.nn.Conv1d(size, WIDTH, 3, stride, padding) for size, stride, padding in shapes]
        self.layers = torch.nn.Sequential(*(layer for c in convolutions for layer in (c, torch.nn.ReLU())))
        self.norm = torch.nn.LayerNorm(WIDTH)

    def forward(self, x: torch.Tensor, x_lens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        encoded = self.layers((x.clamp(min=-10.0).transpose(1, 2) + 5) / 4).transpose(1, 2)
        return self.norm(encoded), ((x_lens - 7) // 2 + 1) // 2


class TinyModel(torch.nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.ctc_output = torch.nn.Sequential(torch.nn.Linear(WIDTH, columns), torch.nn.LogSoftmax(-1))

    def forward(self, x: torch.Tensor, x_lens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        encoded, lengths = self.encoder(x, x_lens)
        return self.ctc_output(encoded), lengths


def make_pieces(folder: Path) -> sentencepiece.SentencePieceProcessor:
    """Write ``bpe.model`` and ``tokens.txt``, with icefall's special tokens."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*map(" ".join, PHRASES.values()), ALPHABET] * 4),
        model_writer=model,
        model_type="bpe",
        vocab_size=64,
        character_coverage=1.0,
        user_defined_symbols=["<blk>", "<sos/eos>"],
        unk_id=2,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    (folder / "bpe.model").write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    symbols = [*map(pieces.id_to_piece, range(len(pieces))), "#0", "#1"]
    (folder / "tokens.txt").write_text("".join(f"{s} {i}\n" for i, s in enumerate(symbols)), "utf-8")
    return pieces


def frame_labels(features: torch.Tensor, phrases: list[list[int]]) -> torch.Tensor:
    """Spread each phrase's tokens evenly over its loud frames. The widest gaps part the phrases."""
    loudness = features[4:-4:4].mean(-1)
    loud = torch.nonzero(loudness > loudness.mean())[:, 0]
    labels = torch.zeros(((len(features) - 7) // 2 + 1) // 2, dtype=torch.long)
    starts = loud.diff().topk(len(phrases) - 1).indices.sort().values + 1
    for frames, ids in zip(loud.tensor_split(starts), phrases, strict=True):
        labels[frames[torch.linspace(INSET, len(frames) - 1 - INSET, len(ids)).long()]] = torch.tensor(ids)
    return labels


def train(pieces: sentencepiece.SentencePieceProcessor, steps: int = 200) -> TinyModel:
    """Fit one fixed alignment, which takes far fewer steps than the CTC loss."""
    clips = [soundfile.read(CLIPS / f"{name}.flac", dtype="float32") for name in PHRASES]
    features = [torch.from_numpy(Fbank().extract(*clip)) for clip in clips]
    labels = torch.cat(list(map(frame_labels, features, map(pieces.encode, PHRASES.values()))))
    torch.manual_seed(0)
    model = TinyModel(len(pieces))
    optimizer = torch.optim.Adam(model.parameters(), 5e-3, betas=(0.9, 0.9))
    for _ in range(steps):
        log_probs = torch.cat([model(x[None], torch.tensor([len(x)]))[0][0] for x in features])
        optimizer.zero_grad()
        torch.nn.functional.nll_loss(log_probs, labels).backward()
        optimizer.step()
    return model.eval()


def export_onnx(model: torch.nn.Module, path: Path, model_type: str = "zipformer2_ctc") -> None:
    """Write what icefall's ``export-onnx-ctc.py`` does: its inputs, outputs and metadata."""
    tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model,
            (torch.zeros(1, 100, 80), torch.tensor([100])),
            str(path),
            opset_version=13,
            input_names=["x", "x_lens"],
            output_names=["log_probs", "log_probs_len"],
            dynamic_axes={
                "x": {0: "N", 1: "T"},
                "x_lens": {0: "N"},
                "log_probs": {0: "N", 1: "U"},
                "log_probs_len": {0: "N"},
            },
            **tracing,
        )
    exported = onnx.load(path)
    onnx.helper.set_model_props(exported, {"model_type": model_type, "version": "1"})
    onnx.save(exported, path)


def export_torchscript(model: torch.nn.Module, path: Path) -> None:
    """Write what icefall's ``export.py --jit 1`` does."""
    for module in model.modules():  # torch 2.9 reads this from instances, which in Python 3.14 lack it.
        module.__annotations__ = inspect.get_annotations(type(module))
    torch.jit.script(model).save(str(path))


def make_model(folder: Path) -> TinyModel:
    """Write ``model.onnx``, ``tokens.txt``, ``bpe.model`` and, if this torch has TorchScript, ``jit_script.pt``."""
    folder.mkdir(parents=True, exist_ok=True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # At this size, more only wait for each other.
    model = train(make_pieces(folder))
    torch.set_num_threads(threads)
    if hasattr(torch.jit, "script"):
        export_torchscript(model, folder / "jit_script.pt")
    export_onnx(model, folder / "model.onnx")
    return model


@click.command(help=__doc__)
@click.argument("folder", type=Path)
def main(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise click.UsageError(f"{folder} is not empty.")
    make_model(folder)


if __name__ == "__main__":
    main()
