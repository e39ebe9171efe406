"""Contextual word vectors from a small pretrained BERT.

It runs in NumPy, since importing torch takes longer than parsing a thousand sentences.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_LAYERS = 3
"""Later layers of this model tag no better, and double the time."""

_BATCH = 64
_EMBEDDINGS = "embeddings.word_embeddings.weight"


class EncoderId(NamedTuple):
    """A model on the Hub, how many of its layers are run, and the commit that a parser was trained with."""

    name: str
    layers: int
    revision: str

    @classmethod
    def default(cls) -> "EncoderId":
        """Return the default encoder at its cached revision, or else at its latest."""
        return cls(DEFAULT_ENCODER, DEFAULT_LAYERS, _fetch(DEFAULT_ENCODER, "config.json", None).parent.name)


class Encoder:
    """The first layers of a BERT model on the Hugging Face Hub. Safe to share between threads."""

    def __init__(self, name: str, layers: int, revision: str) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        self.name, self.layers = name, layers
        config = json.loads(_fetch(name, "config.json", revision).read_bytes())
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._max_tokens = config["max_position_embeddings"]
        self._weights = load_file(_fetch(name, "model.safetensors", revision))
        self._tokenizer = Tokenizer.from_file(str(_fetch(name, "tokenizer.json", revision)))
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

    def similarity(self, phrase: Sequence[str], others: Iterable[Sequence[str]]) -> float:
        """Return the cosine between a phrase and the mean of others, out of any context."""
        mean = np.mean([self._embedding(other) for other in others], 0)
        return float(self._embedding(phrase) @ mean / np.linalg.norm(mean))

    def _embedding(self, words: Sequence[str]) -> Array:
        pieces = [piece for word in self._pieces(words) for piece in word]
        vector = self._weights[_EMBEDDINGS][pieces].mean(0) - self._mean_embedding
        return vector / np.linalg.norm(vector)

    @cached_property
    def _mean_embedding(self) -> Array:
        return self._weights[_EMBEDDINGS].mean(0)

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
def load_encoder(id: EncoderId) -> Encoder:
    """Return an encoder, which is downloaded if it is not in the Hub's cache."""
    return Encoder(*id)


class WordVectors:
    """What a parser knows of words from its encoder. Without one, vectors have no dimensions.

    :param sentences: those to encode at once, and keep.
    """

    def __init__(self, encoder: EncoderId | None, sentences: Sequence[tuple[str, ...]] = ()) -> None:
        self.encoder = encoder
        self._kept = {}
        if encoder and sentences:
            self._kept = dict(zip(sentences, load_encoder(encoder).encode(sentences), strict=True))

    def of(self, words: tuple[str, ...]) -> Array:
        """Return a row for each word of a sentence."""
        if self.encoder is None:
            return np.zeros((len(words), 0), np.float32)
        return self._kept[words] if words in self._kept else _encode_one(words, self.encoder)

    def similarity(self, phrase: Sequence[str], others: Iterable[Sequence[str]]) -> float:
        return load_encoder(self.encoder).similarity(phrase, others) if self.encoder else 0.0


@lru_cache(maxsize=64)
def _encode_one(words: tuple[str, ...], encoder: EncoderId) -> Array:
    """In a dialogue state, a turn is parsed with the state's rules and with all."""
    return load_encoder(encoder).encode([words])[0]


def _gelu(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))


def _fetch(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, file, revision=revision)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        raise K2garbError(
            f"Cannot get the parser's encoder {name!r}: {str(error).splitlines()[0].rstrip('.')}",
            remedy="Connect to the Hugging Face Hub once, or build with --parser crf, which needs no download",
        ) from error
