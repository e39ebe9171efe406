"""A linear-chain conditional random field that marks stretches of words with slot names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.nlu.learnt.linear import Linear, Rows, fit_linear
from k2garb.nlu.parser import GetArray, PutArray

_PENALTY = 0.3
_MARGIN = 2.0  # In training, every wrong tag has this head start (softmax-margin).
_RARE_MARGIN = 2.0  # The margin of a slot with n examples is larger by this many times n ** -0.5.
_FAVOUR = 5.0
_MOST_PATHS, _PATH_BEAM = 20, 6.0
_NEGLIGIBLE = 1e-12  # Far smaller numbers are denormal in float32, which is slow.
_IMPOSSIBLE = -60.0


class Stretch(NamedTuple):
    """The words ``start:end``, and the slot that they fill."""

    name: str
    start: int
    end: int

    def holds(self, other: "Stretch") -> bool:
        """Whether the other is a part of this one, and shorter."""
        return self.start <= other.start and other.end <= self.end and other.end - other.start < self.end - self.start


class Tagging(NamedTuple):
    """The likeliest stretches, the probability that they are exactly the right ones, and that of each alone."""

    stretches: list[Stretch]
    probability: float
    marginals: list[float]


@dataclass(frozen=True, eq=False)
class Crf:
    """Tag 0 is outside every slot. Slot ``i`` begins with the tag ``2i + 1`` and goes on with ``2i + 2``.

    :param sharing: mixes the scorer's outputs into the tags' scores, so that related tags learn from each other.
    """

    slots: Sequence[str]
    scorer: Linear
    transitions: Array
    sharing: Array

    @classmethod
    def train(cls, sentences: Sequence[Rows], stretches: Sequence[Sequence[Stretch]]) -> "Crf":
        """Fit to sentences that have a row for each word."""
        slots = sorted({stretch.name for each in stretches for stretch in each})
        size, lengths = 2 * len(slots) + 1, np.array([len(rows.features) for rows in sentences])
        tags = np.concatenate([_tags(slots, each, n) for each, n in zip(stretches, lengths, strict=True)])
        steps = _by_position(lengths)
        follows = np.setdiff1d(np.arange(len(tags)), steps[0])
        seen = np.bincount(tags[follows - 1] * size + tags[follows], minlength=size * size)
        barred, sharing, words = _barred(size), _sharing(slots), np.arange(len(tags))
        slot_of = (np.arange(size) + 1) // 2
        examples = np.array([np.inf, *np.bincount(tags, minlength=size)[1::2]])[slot_of[tags]]
        margins = _MARGIN * (1 + _RARE_MARGIN / np.sqrt(examples))

        def loss(scores: Array, transitions: Array) -> tuple[float, Array, Array]:
            scores = scores @ sharing
            scores[words, tags] -= margins
            total, marginals, pairs = forward_backward(scores, transitions.reshape(size, size) + barred, steps)
            marginals[marginals < _NEGLIGIBLE] = 0
            marginals[words, tags] -= 1
            right = scores[words, tags].sum(dtype=float) + seen @ transitions
            return total - right, marginals.astype(np.float32) @ sharing, pairs.ravel() - seen

        related = (slot_of[tags, None] == slot_of) | (slot_of == 0)
        scorer, transitions = fit_linear(Rows.concatenate(sentences), related, loss, _PENALTY, size * size)
        return cls(slots, scorer, transitions.reshape(size, size) + barred, sharing)

    def tag(
        self, sentence: Rows, favoured: Iterable[Stretch] = (), admits: Callable[[list[Stretch]], bool] = lambda _: True
    ) -> Tagging:
        """Return the best tagging that ``admits`` passes if one comes close, and otherwise the best of all.

        :param favoured: stretches that get a head start.
        """
        scores = self.scorer.scores(sentence) @ self.sharing
        for name, start, end in (stretch for stretch in favoured if stretch.name in self.slots):
            scores[start, 2 * self.slots.index(name) + 1] += _FAVOUR
            scores[start + 1 : end, 2 * self.slots.index(name) + 2] += _FAVOUR
        scores[0, 2::2] += _IMPOSSIBLE
        paths = islice(best_paths(scores, self.transitions, _PATH_BEAM), _MOST_PATHS)
        best = next(paths)
        tags = next((path for path in chain([best], paths) if admits(self._stretches(path))), best)
        stretches = self._stretches(tags)
        # Sum over all paths, over the best alone, and over those that hold each stretch.
        other = np.arange(scores.shape[1]) != tags[:, None]
        excluded = np.zeros((2 + len(stretches), *scores.shape), bool)
        excluded[1] = other
        for mask, (_, start, end) in zip(excluded[2:], stretches, strict=True):
            mask[start:end] = other[start:end]
            mask[end : end + 1, tags[start] + 1] = True
        totals = _log_totals(np.where(excluded, -np.inf, scores), self.transitions)
        probability, *marginals = np.exp(totals[1:] - totals[0]).clip(0, 1).tolist()
        return Tagging(stretches, probability, marginals)

    def _stretches(self, tags: Array) -> list[Stretch]:
        stretches = []
        for start in np.flatnonzero(tags % 2).tolist():
            end = next((i for i in range(start + 1, len(tags)) if tags[i] != tags[start] + 1), len(tags))
            stretches.append(Stretch(self.slots[tags[start] // 2], start, end))
        return stretches

    def to_json(self, put: PutArray) -> dict[str, Any]:
        arrays = {"transitions": put(self.transitions), "sharing": put(self.sharing)}
        return {"slots": self.slots, "scorer": self.scorer.to_json(put), **arrays}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "Crf":
        return cls(data["slots"], Linear.from_json(data["scorer"], get), get(data["transitions"]), get(data["sharing"]))


def forward_backward(scores: Array, transitions: Array, steps: Sequence[Array]) -> tuple[float, Array, Array]:
    """Return the summed log partition functions, each word's tag posteriors, and the expected transition counts.

    :param scores: the words of all sentences, one sentence after another.
    :param steps: for each position, the rows of the words at it, longest sentence first.
    """
    peaks = scores.max(1, keepdims=True)
    emitted, moves = np.exp(np.maximum(scores - peaks, _IMPOSSIBLE), dtype=float), np.exp(transitions)
    emitted[steps[0], 2::2] = 0
    forward, norms = np.empty_like(emitted), np.empty((len(emitted), 1))
    reached = np.ones((len(steps[0]), len(moves)))
    for rows in steps:
        alpha = reached[: len(rows)] * emitted[rows]
        norms[rows] = norm = alpha.sum(1, keepdims=True)
        forward[rows] = alpha = alpha / norm
        reached = alpha @ moves
    backward, pairs = np.ones_like(emitted), np.zeros_like(moves)
    emitted /= norms
    for rows in steps[:0:-1]:
        onward = emitted[rows] * backward[rows]
        backward[rows - 1] = onward @ moves.T
        pairs += forward[rows - 1].T @ onward
    return float(np.log(norms).sum() + peaks.sum(dtype=float)), forward * backward, pairs * moves


def _by_position(lengths: Array) -> list[Array]:
    order = np.argsort(-lengths, kind="stable")
    starts = (np.cumsum(lengths) - lengths)[order]
    return [starts[lengths[order] > position] + position for position in range(lengths.max())]


def _tags(slots: Sequence[str], stretches: Sequence[Stretch], length: int) -> Array:
    tags = np.zeros(length, np.int64)
    for name, start, end in stretches:
        tags[start:end] = 2 * slots.index(name) + 2
        tags[start] -= 1
    return tags


def _barred(size: int) -> Array:
    """A slot goes on only from its own tags."""
    before, after = np.indices((size, size))
    return np.where((after % 2 == 1) | (after == 0) | (before == after) | (before == after - 1), 0, _IMPOSSIBLE)


def _sharing(slots: Sequence[str]) -> Array:
    """Return the square root of the prior covariance among the tags' weights.

    A tag shares weights with its slot's other tag, with all that begin or go on as it does, and with slots whose
    names have a part in common, as ``from.city`` has with ``to.city`` and ``from.airport``.
    """
    parts = [set(re.split(r"[\W_]+", slot.lower())) for slot in slots]
    alike = np.array([[len(a & b) / (len(a) * len(b)) ** 0.5 for a in parts] for b in parts])
    same, both = np.eye(len(slots)), np.ones((2, 2))
    covariance = np.eye(2 * len(slots) + 1)
    covariance[1:, 1:] = np.kron(0.3 * same + 0.3, np.eye(2)) + np.kron(0.7 * same + 0.3 * alike, both)
    sizes, axes = np.linalg.eigh(covariance)
    return (axes * np.sqrt(sizes) @ axes.T).astype(np.float32)


def best_paths(scores: Array, transitions: Array, beam: float) -> Iterator[Array]:
    """Yield the sequences of tags within ``beam`` of the best, best first, by an A* search back from the end."""
    ahead = [scores[0]]
    for row in scores[1:]:
        ahead.append((ahead[-1][:, None] + transitions).max(0) + row)
    queue: list[tuple[float, int, tuple[int, ...]]] = [(0.0, len(scores), ())]
    while queue:
        loss, left, tags = heappop(queue)
        if not left:
            yield np.array(tags)
            continue
        reached = ahead[left - 1] + (transitions[:, tags[0]] if tags else 0)
        losses = loss + (reached.max() - reached)
        for tag in np.flatnonzero(losses <= beam).tolist():
            heappush(queue, (float(losses[tag]), left - 1, (tag, *tags)))


def _log_totals(scores: Array, transitions: Array) -> Array:
    """Return the log partition function of each of several sentences of one length."""
    moves, alpha = np.exp(transitions), scores[:, 0]
    for position in range(1, scores.shape[1]):
        peak = alpha.max(1, keepdims=True)
        alpha = np.log(np.exp(alpha - peak) @ moves) + peak + scores[:, position]
    return np.logaddexp.reduce(alpha, 1)
