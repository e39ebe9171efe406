"""Running the predictor and the joiner for searches: each once for a prefix and frame, and many in one call."""

from collections import OrderedDict
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError

_ROWS_KEPT = 512  # For each utterance. The verifier asks again for many that the search had.

_T = TypeVar("_T")


class PredictorJoiner(Protocol):
    """The two networks that follow the encoder. A *state* is whatever the predictor makes of a token sequence."""

    def predict(self, tokens: Sequence[int], states: Sequence[Any]) -> Sequence[Any]:
        """Return the state that follows each state and token. A sequence starts with the state None and blank."""

    def join(self, frames: Array, states: Sequence[Any]) -> Array:
        """Map ``(batch, encoder_size)`` frames and their states to the logits of the tokens, and then the durations."""


class Prefix:
    """A token sequence. Within an utterance, equal ones are the same object."""

    __slots__ = ("__weakref__", "parent", "state", "token")

    def __init__(self, parent: "Prefix | None", token: int) -> None:
        self.parent, self.token = parent, token
        self.state: Any = None


class Row(NamedTuple):
    """Log-probs for one prefix at one frame. An RNN-T has one duration, which is 0.

    :param highest: the best of ``tokens``.
    """

    tokens: Array
    durations: list[float]
    highest: float


class Trellis:
    """One utterance's frames, with the prefixes and rows that its searches have reached."""

    def __init__(self, vectors: Array, blank: int) -> None:
        self.vectors, self.root = vectors, Prefix(None, blank)
        self.rows: OrderedDict[tuple[Prefix, int], Row] = OrderedDict()
        self._prefixes: WeakValueDictionary[tuple[Prefix, int], Prefix] = WeakValueDictionary()

    def extended(self, prefix: Prefix, token: int) -> Prefix:
        return self._prefixes.get((prefix, token)) or self._prefixes.setdefault((prefix, token), Prefix(prefix, token))


class Request(NamedTuple):
    trellis: Trellis
    prefixes: Sequence[Prefix]
    frame: int


Search: TypeAlias = Generator[Request, list[Row], _T]
"""A search yields what it needs of the networks, so that those of many utterances can share calls."""


class Joint:
    """Runs searches on a model's networks.

    :param durations: the frames that each of a TDT's duration outputs stands for; none for an RNN-T.
    :param symbols_per_frame: after so many tokens at one frame, a search moves on to the next.
    """

    def __init__(
        self, networks: PredictorJoiner, num_tokens: int, blank: int, durations: Sequence[int], symbols_per_frame: int
    ) -> None:
        self._networks, self._num_tokens, self._width = networks, num_tokens, num_tokens + len(durations)
        self.blank, self.durations, self.symbols_per_frame = blank, tuple(durations) or (0,), symbols_per_frame

    def run(self, searches: Sequence[Search[_T]]) -> list[_T]:
        """Advance all searches in step, and return their results."""
        results: dict[int, _T] = {}
        answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
        while answers:
            requests = {}
            for index, answer in answers.items():
                try:
                    requests[index] = searches[index].send(answer)
                except StopIteration as stop:
                    results[index] = stop.value
            answers = dict(zip(requests, self._answer(list(requests.values())), strict=True))
        return [results[index] for index in range(len(searches))]

    def _answer(self, requests: Sequence[Request]) -> list[list[Row]]:
        missing = [
            (own, (p, frame)) for own, prefixes, frame in requests for p in prefixes if (p, frame) not in own.rows
        ]
        if missing:
            self._predict([prefix for _, (prefix, _) in missing])
            vectors = np.stack([trellis.vectors[frame] for trellis, (_, frame) in missing])
            rows = self._rows(self._networks.join(vectors, [prefix.state for _, (prefix, _) in missing]))
            for (trellis, key), row in zip(missing, rows, strict=True):
                trellis.rows[key] = row
        answers = [[trellis.rows[prefix, frame] for prefix in prefixes] for trellis, prefixes, frame in requests]
        for trellis, _, _ in requests:
            while len(trellis.rows) > _ROWS_KEPT:
                trellis.rows.popitem(last=False)
        return answers

    def _predict(self, prefixes: Sequence[Prefix]) -> None:
        if new := [prefix for prefix in dict.fromkeys(prefixes) if prefix.state is None]:
            earlier = [prefix.parent and prefix.parent.state for prefix in new]
            for prefix, state in zip(new, self._networks.predict([p.token for p in new], earlier), strict=True):
                prefix.state = state

    def _rows(self, logits: Array) -> list[Row]:
        if logits.shape[1:] != (self._width,):
            raise K2garbError(
                f"The joiner returned the shape {logits.shape}, for {self._width} tokens and durations",
                remedy="Give the tokens that the model was trained with",
            )
        tokens, durations = logits[:, : self._num_tokens], logits[:, self._num_tokens :]
        stays = _log_softmax(durations).tolist() if durations.size else [[0.0]] * len(logits)
        return [Row(row.copy(), own, float(row.max())) for row, own in zip(_log_softmax(tokens), stays, strict=True)]


def _log_softmax(logits: Array) -> Array:
    shifted = logits.astype(np.float32, copy=False) - logits.max(1, keepdims=True).astype(np.float32)
    # Subnormal numbers would make the exponential many times slower.
    normalised: Array = shifted - np.log(np.exp(np.maximum(shifted, -80)).sum(1, keepdims=True))
    return normalised
