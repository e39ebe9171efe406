"""Contextual word vectors from a small pretrained BERT.

It runs in NumPy, since importing torch takes longer than parsing a thousand sentences.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_LAYERS = 3
"""Later layers of this model tag no better, and double the time."""

_BATCH = 64


class Encoder:
    """The first layers of a BERT model on the Hugging Face Hub. Safe to share between threads."""

    def __init__(self, name: str, layers: int) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        self.name, self.layers = name, layers
        config = json.loads(_fetch(name, "config.json").read_bytes())
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._max_tokens = config["max_position_embeddings"]
        self._weights = load_file(_fetch(name, "model.safetensors"))
        self._tokenizer = Tokenizer.from_file(str(_fetch(name, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        ids = self._tokenizer.get_vocab()
        self._first, self._last, self._unknown = ids["[CLS]"], ids["[SEP]"], ids["[UNK]"]

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Array]:
        """Return a matrix for each sentence, with a row for each word: the mean over its word pieces."""
        pieces = [self._pieces(words) for words in sentences]
        by_length = defaultdict(list)
        for number, sentence in enumerate(pieces):
            by_length[sum(map(len, sentence))].append(number)
        vectors = {}
        for numbers in by_length.values():
            for batch in (numbers[at : at + _BATCH] for at in range(0, len(numbers), _BATCH)):
                ids = [[self._first, *(piece for word in pieces[n] for piece in word), self._last] for n in batch]
                for number, states in zip(batch, self._forward(np.array(ids)), strict=True):
                    sizes = np.array([len(word) for word in pieces[number]])
                    sums = np.add.reduceat(states[1:-1], np.cumsum(sizes) - sizes)
                    vectors[number] = sums / sizes[:, None].astype(np.float32)
        return [vectors[number] for number in range(len(sentences))]

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        most = (self._max_tokens - 2) // len(words)
        return [self._tokenizer.encode(word, add_special_tokens=False).ids[:most] or [self._unknown] for word in words]

    def _forward(self, ids: Array) -> Array:
        words, positions, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        states = (words[ids] + positions[: ids.shape[1]] + types[0]).reshape(ids.size, -1)
        states = self._normalise(states, "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self.layers)):
            attended = self._dense(
                self._attend(states, f"{layer}.attention.self", *ids.shape), f"{layer}.attention.output.dense"
            )
            states = self._normalise(states + attended, f"{layer}.attention.output")
            inner = _gelu(self._dense(states, f"{layer}.intermediate.dense"))
            states = self._normalise(states + self._dense(inner, f"{layer}.output.dense"), f"{layer}.output")
        return states.reshape(*ids.shape, -1)

    def _attend(self, states: Array, name: str, batch: int, length: int) -> Array:
        query, key, value = (
            self._dense(states, f"{name}.{part}").reshape(batch, length, self._heads, -1).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        return (shares @ value / shares.sum(-1, keepdims=True)).swapaxes(1, 2).reshape(states.shape)

    def _dense(self, states: Array, name: str) -> Array:
        # With few rows, BLAS is much quicker when the weights come first.
        return (self._weights[f"{name}.weight"] @ states.T).T + self._weights[f"{name}.bias"]

    def _normalise(self, states: Array, name: str) -> Array:
        centred = states - states.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(np.square(centred).mean(-1, keepdims=True) + self._epsilon)
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


@lru_cache(maxsize=2)
def load_encoder(name: str = DEFAULT_ENCODER, layers: int = DEFAULT_LAYERS) -> Encoder:
    """Return an encoder, which is downloaded if it is not in the Hub's cache."""
    return Encoder(name, layers)


def _gelu(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))


def _fetch(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        raise K2garbError(
            f"Cannot get the parser's encoder {name!r}: {str(error).splitlines()[0].rstrip('.')}",
            remedy="Connect to the Hugging Face Hub once, or build with --parser crf, which needs no download",
        ) from error
