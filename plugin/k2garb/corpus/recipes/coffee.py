"""Picovoice's speech-to-intent benchmark: spoken coffee orders with intent and slots (Apache-2.0)."""

import json
import shutil
from pathlib import Path

from lhotse import CutSet
from lhotse.utils import resumable_download

from k2garb.audio.files import audio_files, labelled_cut
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text

URL = "https://github.com/Picovoice/speech-to-intent-benchmark/archive/47b1ca6.zip"


def download_coffee(target_dir: Pathlike, url: str = URL) -> Path:
    """Download and unpack the corpus unless that is done, and return its folder."""
    target = Path(target_dir)
    unpacked = target / "coffee"
    if not (target / ".completed").exists():
        target.mkdir(parents=True, exist_ok=True)
        resumable_download(url, target / "coffee.zip")
        shutil.unpack_archive(target / "coffee.zip", unpacked)
        (target / ".completed").touch()
    return next(unpacked.iterdir())


def prepare_coffee(corpus_dir: Pathlike) -> CutSet:
    """Return the clean orders. Each supervision's ``custom`` has ``intent`` and ``slots``; there is no text."""
    data = Path(corpus_dir) / "data"
    labels = {Path(name).stem: label for name, label in json.loads(read_text(data / "label/label.json")).items()}
    files = [path for path in audio_files(data / "speech/clean") if path.stem in labels]
    if not files:
        raise K2garbError("No labelled recordings", Place(str(data / "speech/clean")), "Give the corpus's top folder")
    return CutSet.from_cuts(
        labelled_cut(
            path,
            intent=labels[path.stem]["intent"],
            slots={name: value.strip() for name, value in labels[path.stem]["slots"].items()},
        )
        for path in files
    )
