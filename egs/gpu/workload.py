"""What the parts of run.sh share: their folders, the machine, the orders and a model with random weights."""

import json
import os
import shutil
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np

DATA, SCRATCH = Path(os.environ["DATA"]), Path(os.environ["SCRATCH"])
MODEL = SCRATCH / "model"
CONDITIONS = ("clean", "noisy")

REHEARSAL = os.environ.get("NUMBA_ENABLE_CUDASIM", "0") != "0"
"""With no GPU, everything runs at toy size, and its times mean nothing."""

DEVICE = "cpu" if REHEARSAL else "cuda"
FILES = 3 if REHEARSAL else 30_000
TOY_ENCODER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "subsampling_conv_channels": 4}


@cache
def posteriors(condition: str) -> dict[Path, np.ndarray]:
    """Return the real model's posteriors of each audio file."""
    with np.load(DATA / condition / "posteriors.npz") as stored:
        return {DATA / condition / name: stored[name].astype(np.float32) for name in stored}


def audio_folder(condition: str) -> Path:
    """Return a folder in which the orders are repeated under ``FILES`` names."""
    folder = SCRATCH / condition
    if not folder.exists():
        folder.mkdir()
        originals = [Path(shutil.copy(path, SCRATCH / f"{condition}-{path.name}")) for path in posteriors(condition)]
        for number, original in enumerate(islice(cycle(originals), FILES)):
            os.link(original, folder / f"{number:06d}{original.suffix}")
    return folder


def durations(files: list[Path]) -> list[float]:
    import soundfile

    known: dict[int, float] = {}
    inodes = [file.stat().st_ino for file in files]
    for file, inode in zip(files, inodes, strict=True):
        if inode not in known:
            known[inode] = soundfile.info(file).duration
    return [known[inode] for inode in inodes]


def random_model() -> Path:
    """Return the folder of the default model's architecture with random weights, in float32 as the real ones are."""
    if not MODEL.exists():
        import torch
        from safetensors.torch import save_file
        from transformers import ParakeetCTCConfig, ParakeetForCTC

        unfinished = Path(shutil.copytree(DATA / "model", SCRATCH / "unfinished", dirs_exist_ok=True))
        config = json.loads((unfinished / "config.json").read_text())
        config["encoder_config"] |= TOY_ENCODER if REHEARSAL else {}
        (unfinished / "config.json").write_text(json.dumps(config))
        torch.manual_seed(0)
        with torch.device(DEVICE):
            network = ParakeetForCTC(ParakeetCTCConfig.from_pretrained(unfinished))
        save_file(network.float().state_dict(), unfinished / "model.safetensors", {"format": "pt"})
        unfinished.rename(MODEL)
    return MODEL
