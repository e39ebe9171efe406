"""The other code that takes a GPU, against its own results on the CPU. The networks are tiny, with random weights."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soundfile
import torch
import transformers
from timing import print_section
from workload import DATA, DEVICE, REHEARSAL, SCRATCH, TOY_ENCODER, posteriors

from k2garb import Recognizer, Tokens
from k2garb.acoustic import load_model
from k2garb.batching.batcher import shared_batcher
from k2garb.training import GraphLoss

ORDERS, SAMPLES = (2, 4000) if REHEARSAL else (8, 32000)
DEVICES = (DEVICE, "cpu")
LIMIT = 0.1


def audio() -> list[np.ndarray]:
    """Return stretches of different lengths from the middles of the orders."""
    orders = [soundfile.read(path, dtype="float32")[0] for path in list(posteriors("clean"))[:ORDERS]]
    return [samples[len(samples) // 3 :][: SAMPLES + 1000 * number] for number, samples in enumerate(orders)]


def difference(own: np.ndarray, reference: np.ndarray) -> float:
    return float(np.linalg.norm(own - reference) / np.linalg.norm(reference - reference.mean()))


def tiny_transducer() -> Path:
    folder, tokens = shutil.copytree(DATA / "model", SCRATCH / "transducer"), Tokens.from_model(str(DATA / "model"))
    config = transformers.ParakeetTDTConfig(
        vocab_size=len(tokens),
        blank_token_id=tokens.blank,
        pad_token_id=tokens.blank,
        decoder_hidden_size=24,
        max_symbols_per_step=2,
        initializer_range=0.3,
        encoder_config=TOY_ENCODER,
    )
    transformers.ParakeetForTDT(config).save_pretrained(folder)
    return folder


def tiny_wav2vec2() -> Path:
    folder, symbols = SCRATCH / "wav2vec2", ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz"]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    layout = {"conv_dim": [16] * 7, "feat_extract_norm": "layer", "do_stable_layer_norm": True}
    config = transformers.Wav2Vec2Config(vocab_size=len(symbols), **sizes, **layout)
    transformers.Wav2Vec2ForCTC(config).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({symbol: column for column, symbol in enumerate(symbols)}))
    return folder


def batched_network(folder: Path) -> float:
    fast, exact = load_model(str(folder), DEVICE), load_model(str(folder), "cpu", exact=True)
    together = shared_batcher(fast).run(fast, audio())
    return difference(np.concatenate(together), np.concatenate([exact.forward(samples) for samples in audio()]))


def transducer_search(folder: Path) -> float:
    """Return the share of the results that differ, when the same frames are searched in one batch."""
    models = [load_model(str(folder), device, exact=True) for device in DEVICES]
    frames = [models[-1].log_probs(samples) for samples in audio()]
    results = (Recognizer.load(DATA / "lang", model).recognize(frames) for model in models)
    own, reference = ([(one.status, one.text, one.greedy) for one in found] for found in results)
    return float(np.mean([one != other or one[0] == "error" for one, other in zip(own, reference, strict=True)]))


def tensor_search() -> float:
    """Return the share of the results that differ, when the cuda engine is given tensors."""
    arrays = [matrix[: SAMPLES // 1000] if REHEARSAL else matrix for matrix in posteriors("clean").values()]
    tensors = [torch.tensor(matrix, device=DEVICE) for matrix in arrays]
    own, reference = (
        [(one.status, one.text) for one in Recognizer.load(DATA / "lang", DATA / "model", engine=name).recognize(given)]
        for name, given in (("cuda", tensors), ("cpu", arrays))
    )
    return float(np.mean([one != other for one, other in zip(own, reference, strict=True)]))


def loss_gradient() -> float:
    tokens = Tokens.from_model(str(DATA / "model"))
    logits, loss = torch.randn(2, 40, len(tokens)), GraphLoss(tokens)
    supervisions = [SimpleNamespace(id=text, text=text, custom={}) for text in ("a large latte", "GARB a mocha")]

    def gradient(device: str) -> np.ndarray:
        inputs = logits.to(device, copy=True).requires_grad_()
        loss(inputs.log_softmax(-1), torch.tensor([40, 31], device=device), supervisions).total.backward()
        return inputs.grad.cpu().numpy()

    return difference(*map(gradient, DEVICES))


def main() -> None:
    torch.manual_seed(0)
    transducer = tiny_transducer()
    checks = {
        "wav2vec2's log-probs, batched in the working precision": lambda: batched_network(tiny_wav2vec2()),
        "a transducer's frames, batched in the working precision": lambda: batched_network(transducer),
        "a transducer's batched search: results": lambda: transducer_search(transducer),
        "`Recognizer` with the `cuda` engine, on tensors of the real posteriors: results": tensor_search,
        "the graph loss's gradient": loss_gradient,
    }
    differences = {name: check() for name, check in checks.items()}
    print_section(
        "Other code on the GPU",
        "Each is compared with the same work on the CPU in float32. For numbers, the difference is a share of their "
        "standard deviation, and for results it is the share that differ. The networks are tiny, with random weights.",
        ["what", "difference"],
        [[name, f"{value:.2g}"] for name, value in differences.items()],
    )
    if not all(value < LIMIT for value in differences.values()):
        sys.exit("The GPU changes these by more than rounding does.")


if __name__ == "__main__":
    main()
