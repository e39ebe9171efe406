"""A language model as JSON and a list of arrays, for the stored language."""

from collections.abc import Callable
from typing import Any

from k2garb.arrays import Array
from k2garb.fsa import Fsa
from k2garb.lm.adaptation import Adaptation
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.counts import Counts
from k2garb.lm.index import NgramIndex
from k2garb.lm.mixture import GrammarModel, LanguageModel, Part
from k2garb.lm.ngram import NgramModel
from k2garb.lm.states import State

Json = dict[str, Any]
Put = Callable[[Array], str]
"""Stores an array and returns its name."""

Get = Callable[[str], Array]

_FSA_ARRAYS = ("src", "dst", "label", "cost", "final")


def fsa_to_json(fsa: Fsa, put: Put) -> Json:
    return {"symbols": list(fsa.symbols), **{name: put(getattr(fsa, name)) for name in _FSA_ARRAYS}}


def fsa_from_json(data: Json, get: Get) -> Fsa:
    src, dst, label, cost, final = (get(data[name]) for name in _FSA_ARRAYS)
    return Fsa(src, dst, label, cost, final, tuple(data["symbols"]))


def model_to_json(model: LanguageModel, put: Put) -> Json:
    return {"weights": model.weights, "parts": [_part_to_json(part, put) for part in model.parts]}


def model_from_json(data: Json, get: Get) -> LanguageModel:
    return LanguageModel(tuple(_part_from_json(part, get) for part in data["parts"]), tuple(data["weights"]))


def state_to_json(state: State, put: Put) -> Json:
    ngrams = [
        {**_index_to_json(counts.index, put), "counts": put(counts.values), "adaptation": adaptation}
        for counts, adaptation in state.ngrams
    ]
    return {"roots": state.roots, "ngrams": ngrams, "weights": state.weights}


def state_from_json(data: Json, get: Get) -> State:
    ngrams = (
        (Counts(_index_from_json(each, get), get(each["counts"])), Adaptation(*each["adaptation"]))
        for each in data["ngrams"]
    )
    return State(tuple(data["roots"]), tuple(ngrams), tuple(data["weights"]))


def _index_to_json(index: NgramIndex, put: Put) -> Json:
    return {"words": index.words, "bounds": index.bounds, "keys": put(index.keys)}


def _index_from_json(data: Json, get: Get) -> NgramIndex:
    return NgramIndex(tuple(data["words"]), get(data["keys"]), tuple(data["bounds"]))


def _part_to_json(part: Part, put: Put) -> Json:
    if isinstance(part, GrammarModel):
        return {"grammar": fsa_to_json(part.fsa, put), "roots": part.roots}
    return {
        **_index_to_json(part.ngram.index, put),
        "logprob": put(part.ngram.logprob),
        "backoff": put(part.ngram.backoff),
        "classes": [
            [each.name, fsa_to_json(each.fsa, put), each.values, each.builtin, each.locale]
            for each in part.classes.values()
        ],
    }


def _part_from_json(data: Json, get: Get) -> Part:
    if "grammar" in data:
        return GrammarModel(fsa_from_json(data["grammar"], get), tuple(data["roots"]))
    index = _index_from_json(data, get)
    classes = Classes(WordClass(name, fsa_from_json(fsa, get), *rest) for name, fsa, *rest in data["classes"])
    return ClassNgram(NgramModel(index, get(data["logprob"]), get(data["backoff"])), classes)
