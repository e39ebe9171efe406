from pathlib import Path

import pytest

from k2garb.inputs.posteriors import store_posteriors
from k2garb.manifests.jsonl import write_manifest
from tests.builders import character_model, speak

CAFE = Path(__file__).parents[2] / "egs/demo/cafe.jsgf"
SENTENCES = ["a large tea", "well erase this", "how are you", "stop", "a small coffee with milk"]


class Corpus:
    """A manifest of cuts with stored posteriors, and the arguments that decode it."""

    def __init__(self, folder, size):
        model = character_model()
        self.manifest, self.tokens = folder / "cuts.jsonl", folder / "tokens.txt"
        self.tokens.write_text("".join(f"{symbol} {i}\n" for i, symbol in enumerate(model.tokens.symbols)))
        cut = {"start": 0, "duration": 2.0, "channel": 0, "supervisions": [], "type": "MonoCut"}
        kinds = [store_posteriors(cut, speak(model, text), model, folder / "arrays") for text in SENTENCES]
        self.cuts = [{**kinds[index % len(kinds)], "id": f"cut{index}"} for index in range(size)]
        write_manifest(self.manifest, self.cuts)
        self.options = ["--grammar", str(CAFE), "--tokens", str(self.tokens), "--frame-shift", "0.02"]
        self.decode = ["decode", str(self.manifest), *self.options]


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path, 23)


@pytest.fixture
def large_corpus(tmp_path):
    return Corpus(tmp_path, 2500)
