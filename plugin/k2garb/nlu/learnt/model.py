"""The statistical part of the parser: an intent classifier, and a slot tagger for each family of intents."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.locales import Locale
from k2garb.nlu.learnt.crf import Crf, Stretch, Tagging
from k2garb.nlu.learnt.features import Observation, sentence_row, word_rows, word_shapes
from k2garb.nlu.learnt.kernel import Kernel
from k2garb.nlu.learnt.linear import Linear, Rows, fit_linear
from k2garb.nlu.learnt.lists import Listed
from k2garb.nlu.learnt.values import SlotValues
from k2garb.nlu.parser import Domain, GetArray, LabelledTurn, PutArray
from k2garb.nlu.slot_kinds import groups_of

_CLASSIFIER_PENALTY = 0.1
_FAMILY_SHARE = 0.5  # Intents that share more of their slots than this have one tagger, and learn from each other.
_MOST_HIDDEN = 300  # How many of a tagger's sentences are shown to it again, with their values hidden.


class Example(NamedTuple):
    """A turn for training, with the list members in it, its word vectors, and whether the grammar made it."""

    turn: LabelledTurn
    listed: Sequence[Listed]
    vectors: Array
    sampled: bool

    @property
    def stretches(self) -> list[Stretch]:
        spans = sorted(self.turn.spans, key=lambda span: span.start)
        return [Stretch(name, start, end) for name, _, start, end in spans if end > start]

    @property
    def constants(self) -> list[tuple[str, Any]]:
        """The slots that no particular words give."""
        return sorted(((name, value) for name, value, start, end in self.turn.spans if end == start), key=repr)


class Guess(NamedTuple):
    """An intent, the slots that no particular words give, the probability of both, and the other slots."""

    intent: str | None
    constants: list[tuple[str, Any]]
    probability: float
    tagging: Tagging


class Tagger(NamedTuple):
    """A CRF, and the kernel through which it sees word vectors if there are any."""

    crf: Crf
    kernel: Kernel | None

    @classmethod
    def train(cls, pairs: Sequence[tuple[Example, Observation]]) -> "Tagger":
        vectors = [seen.vectors for _, seen in pairs]
        kernel = Kernel.fit(vectors) if vectors[0].size else None
        mapped = zip(pairs, kernel.features(vectors) if kernel else vectors, strict=True)
        pairs = [(each, seen._replace(vectors=own)) for (each, seen), own in mapped]
        rng = np.random.default_rng(0)
        again = [pairs[number] for number in rng.permutation(len(pairs))[:_MOST_HIDDEN]]
        hidden = [(each, seen.hiding([s for s in each.stretches if rng.random() < 0.7])) for each, seen in again]
        shown = [(each, seen, each.stretches) for each, seen in [*pairs, *(p for p in hidden if p[0].stretches)]]
        shown += [(each, *other) for each, seen in again if each.sampled for other in _swapped(seen, each.stretches)]
        sentences = [word_rows(seen, intent_key(each.turn.intent)) for each, seen, _ in shown]
        return cls(Crf.train(sentences, [stretches for *_, stretches in shown]), kernel)

    def rows(self, seen: Observation, intent: str) -> Rows:
        mapped = seen._replace(vectors=self.kernel.features([seen.vectors])[0]) if self.kernel else seen
        return word_rows(mapped, intent)

    def to_json(self, put: PutArray) -> dict[str, Any]:
        return self.crf.to_json(put) | ({"kernel": self.kernel.to_json(put)} if self.kernel else {})

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "Tagger":
        return cls(Crf.from_json(data, get), Kernel.from_json(data["kernel"], get) if "kernel" in data else None)


def intent_key(intent: str | None) -> str:
    """Return an intent as a key of a JSON object."""
    return intent or ""


@dataclass(frozen=True, eq=False)
class Model:
    """Guesses the meaning of any words.

    :param classes: each class of the classifier: an intent and its constant slots, in JSON.
    :param families: the key in ``taggers`` of each intent that has slots.
    """

    values: SlotValues
    classes: Sequence[str]
    classifier: Linear
    families: Mapping[str, str]
    taggers: Mapping[str, Tagger]

    @classmethod
    def train(cls, examples: Sequence[Example], domain: Domain) -> "Model":
        values = SlotValues.learn(((each.turn, each.listed, each.sampled) for each in examples), domain.derived)
        seen = [_observe_example(values, each, domain, number % 2 == 1) for number, each in enumerate(examples)]
        slots: dict[str, set[str]] = defaultdict(set)
        for each in examples:
            slots[intent_key(each.turn.intent)].update(stretch.name for stretch in each.stretches)
        families = groups_of({intent: names for intent, names in slots.items() if names}, _are_one_family)
        members = defaultdict(list)
        for each, observation in zip(examples, seen, strict=True):
            if (intent := intent_key(each.turn.intent)) in families:
                members[families[intent]].append((each, observation))
        taggers = {family: Tagger.train(pairs) for family, pairs in members.items()}
        return cls(values, *_train_classifier(examples, seen), families, taggers)

    def guess(
        self,
        words: Sequence[str],
        listed: Sequence[Listed],
        vectors: Array,
        locale: Locale,
        admits: Callable[[str | None, list[Stretch]], bool],
    ) -> Guess:
        """:param admits: whether an intent can have these slots."""
        known, kinds = self.values.known(words, listed), self.values.kinds_of_words(words)
        seen = Observation(words, known, kinds, vectors, *_shapes(self.values, words, locale))
        probabilities = _softmax(self.classifier.scores(sentence_row(seen)))[0]
        intent, constants = json.loads(self.classes[probabilities.argmax()])
        tagger = self.taggers[self.families[key]] if (key := intent_key(intent)) in self.families else None
        # A list given at run time may have longer members than any that the tagger has seen.
        members = [each for each in self.values.members(listed) if each.end - each.start > 1]
        tagging = Tagging([], 1.0, [])
        if tagger:
            tagging = tagger.crf.tag(tagger.rows(seen, key), members, partial(admits, intent))
        return Guess(intent, list(map(tuple, constants)), float(probabilities.max()), tagging)

    def to_json(self, put: PutArray) -> dict[str, Any]:
        return {
            "values": self.values.to_json(),
            "classes": self.classes,
            "classifier": self.classifier.to_json(put),
            "families": self.families,
            "taggers": {family: tagger.to_json(put) for family, tagger in self.taggers.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "Model":
        values, classifier = SlotValues.from_json(data["values"]), Linear.from_json(data["classifier"], get)
        taggers = {family: Tagger.from_json(tagger, get) for family, tagger in data["taggers"].items()}
        return cls(values, data["classes"], classifier, data["families"], taggers)


def _swapped(seen: Observation, stretches: list[Stretch]) -> Iterator[tuple[Observation, list[Stretch]]]:
    """Turn "from A to B" into "to B from A". A grammar has one order, from which roles would be learnt by position."""
    for one, other in pairwise(stretches):
        start = one.start - 1
        if start > 0 and other.start == one.end + 1 and all(each.end != one.start for each in stretches):
            forward, back = other.end - one.end, one.end - start
            moved = [
                Stretch(one.name, one.start + forward, other.end),
                Stretch(other.name, one.start, other.end - back),
            ]
            yield seen.swapping(start, one.end, other.end), [*(s for s in stretches if s not in (one, other)), *moved]


def _observe_example(values: SlotValues, example: Example, domain: Domain, doubt_lists: bool) -> Observation:
    """Observe a training sentence as though its own labels were not known, or every value would look familiar.

    :param doubt_lists: take out of the lists any value that only this turn has, as they may have been written from it.
    """
    words, own = example.turn.words, None if example.sampled else example.turn.spans
    labelled = {stretch[1:] for stretch in values.known(words, [], own)}
    doubted = {(span.start, span.end) for span in own or () if doubt_lists} - labelled
    derived = {f"class {name}" for name in domain.derived}
    listed = [each for each in example.listed if each.source not in derived and (each.start, each.end) not in doubted]
    known, kinds = values.known(words, listed, own), values.kinds_of_words(words, own)
    return Observation(words, known, kinds, example.vectors, *_shapes(values, words, domain.locale))


def _shapes(values: SlotValues, words: Sequence[str], locale: Locale) -> tuple[list[list[str]], list[bool]]:
    """Only labelled values show what a new one looks like, so a grammar alone is spared reading the word list."""
    is_labelled = any(slot.labelled for slot in values.types.values())
    shapes = word_shapes(words, locale) if is_labelled else [[] for _ in words]
    return shapes, [word in locale.numbers for word in words]


def _are_one_family(slots: Set[Hashable], others: Set[Hashable]) -> bool:
    return len(slots & others) > _FAMILY_SHARE * min(len(slots), len(others))


def _train_classifier(examples: Sequence[Example], seen: Sequence[Observation]) -> tuple[list[str], Linear]:
    names = [json.dumps([each.turn.intent, each.constants], sort_keys=True) for each in examples]
    classes, labels = np.unique(names, return_inverse=True)
    right = labels[:, None] == np.arange(len(classes))

    def loss(scores: Array, nothing: Array) -> tuple[float, Array, Array]:
        probabilities = _softmax(scores.astype(float))
        return -np.log(probabilities[right] + 1e-300).sum(), probabilities - right, nothing

    rows = Rows.concatenate([sentence_row(each) for each in seen])
    return classes.tolist(), fit_linear(rows, right, loss, _CLASSIFIER_PENALTY)[0]


def _softmax(scores: Array) -> Array:
    shares = np.exp(scores - scores.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)
