"""The recipe's stand-in for an icefall model, trained once for all the tests."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

ROOT = Path(__file__).resolve().parents[2]
GRAMMAR = ROOT / "egs/demo/cafe.jsgf"
CLIPS = ROOT / "egs/demo/clips"
TEXTS = {
    "off_topic": "GARB",
    "order": "can i get a large coffee with milk",
    "side_talk": "GARB i would like a small hot chocolate GARB",
}

_scratch = TemporaryDirectory()


@cache
def recipe():
    return pytest.importorskip("egs.icefall.tiny_model", reason="needs onnx")


@cache
def trained():
    """Return the folder of its exports, which no test may change, and the torch module."""
    return Path(_scratch.name), recipe().make_model(Path(_scratch.name))
