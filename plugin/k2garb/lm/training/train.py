"""Training a language model: the n-grams, and their mixture with the grammar."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array, ids_in
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes
from k2garb.lm.mixture import GRAMMAR_WEIGHT, GrammarModel, LanguageModel, Part, with_share
from k2garb.lm.sentences import Sentences, vocabulary
from k2garb.lm.states import State
from k2garb.lm.training.crossval import Folds, mixture_weights
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.from_grammar import list_classes
from k2garb.lm.training.options import Options
from k2garb.lm.training.train_ngram import NgramTrainer
from k2garb.lm.training.train_states import train_states
from k2garb.result import GARB

MAX_SEARCHED_NGRAMS = 1_000_000
"""With more, a mixture is searched as a bigram and then rescored."""

_WORTH_A_PART = 0.005  # A token, in nats: a second n-gram must lower the perplexity by 0.5%.


class Trained(NamedTuple):
    """A model, any smaller one that the search is to use in its place, what was chosen, and the states."""

    model: LanguageModel
    first_pass: LanguageModel | None
    report: dict[str, Any]
    states: dict[str, State]


def train(material: TrainingData, options: Options) -> Trained:
    """Train one n-gram if ``options.lm`` is ``ngram``, and otherwise a mixture.

    >>> trained = train(TrainingData(Sentences.of(["go left", "go right"])), Options(lm="ngram", order=2))
    >>> trained.report["parts"][0]["smoothing"]
    'kneser-ney'
    """
    auto, given = options.lm != "ngram", material.given
    if given and not (auto and (material.grammar or material.text)):
        return Trained(LanguageModel((given,)), None, {"parts": [_describe(given, 1.0, None)]}, {})
    material, classes = _with_whole_vocabulary(material, auto)
    text = material.text + material.heldout if material.heldout else material.text
    folds = Folds.of(text, len(material.heldout or ()))
    trainers = [NgramTrainer(material, classes, text, folds, options)]
    others: list[Part] = [given] if given else []
    if auto and material.grammar:
        others.append(GrammarModel.of(material.grammar))
    weights = np.ones(1 + len(others)) / (1 + len(others))
    report: dict[str, Any] = {"sentences": len(material.text), "heldout": bool(material.heldout)}
    if auto and folds.tested.any():
        weights, report["heldout_perplexity"] = _mix(trainers, others, material, text, folds, options)
    if auto and material.grammar:
        learnt = min(weights[-1], GRAMMAR_WEIGHT) if folds.tested.any() else GRAMMAR_WEIGHT
        weights = with_share(weights, 1, options.grammar_weight or learnt)

    def mixture(order: int | None = None) -> LanguageModel:
        ngrams = (trainer.model(order) for trainer in trainers)
        return LanguageModel((*ngrams, *others), tuple(weights.tolist()))

    model = mixture()
    report["parts"] = [_describe(*each) for each in zip_longest(model.parts, model.weights, trainers)]
    states, about = train_states(material, model, trainers, text, folds, options) if material.states else ({}, {})
    return Trained(
        model, mixture(2) if _takes_two_passes(report["parts"][0], options) else None, report | about, states
    )


def _with_whole_vocabulary(material: TrainingData, auto: bool) -> tuple[TrainingData, Classes]:
    """Return the material with its held-out text cut down to the vocabulary, and the first n-gram's classes.

    That n-gram knows every word of the other parts, so it gives every sentence of theirs a chance.
    """
    grammar, given, classes = material.grammar, material.given, material.classes
    if auto and grammar:
        classes = Classes([*list_classes(grammar), *classes.values()])
    members = {word for each in classes.values() for word in each.fsa.symbols}
    foreign = [*(grammar.words if grammar else ()), *(given.spoken_words() if given else ())]
    words = [*material.words, *(word for word in foreign if word not in members)]
    heldout = material.heldout
    if heldout:
        unknown = ids_in(vocabulary(material.text.used_words(), words, classes), heldout.words)[heldout.tokens] < 0
        heldout = Sentences(heldout.words, heldout.tokens[~classes.uncovered(heldout, unknown)])
    return replace(material, words=words, heldout=heldout), classes


def _takes_two_passes(main: dict[str, Any], options: Options) -> bool:
    is_large = options.lm != "ngram" and main["ngrams"] > MAX_SEARCHED_NGRAMS
    return bool(main["order"] > 2 and (is_large if options.two_pass is None else options.two_pass))


def _mix(
    trainers: list[NgramTrainer],
    others: list[Part],
    material: TrainingData,
    text: Sentences,
    folds: Folds,
    options: Options,
) -> tuple[Array, float]:
    """Return the parts' weights and the held-out perplexity. A word n-gram that helps joins ``trainers``."""
    tested = text.select(np.flatnonzero(folds.tested))
    tokens = len(tested.tokens) - len(tested)
    scores = [trainers[0].heldout_scores()]
    scores += [part.score(tested, np.zeros(len(tested.tokens), bool)) for part in others]
    weights, total = mixture_weights(np.array(scores))
    if trainers[0].classes and not set(trainers[0].classes) & set(text.used_words()):
        words = NgramTrainer(TrainingData(words=material.words), Classes(), text, folds, options)
        scores.insert(1, words.heldout_scores())
        if (unseen := _has_unseen_member(trainers[0].classes, material.derived, text, folds)[folds.tested]).any():
            scores[0] = np.where(unseen, -np.inf, scores[0])
            total = -np.inf
        more, better = mixture_weights(np.array(scores))
        if better - total > max(_WORTH_A_PART * tokens, 5):
            trainers.append(words)
            weights, total = more, better
    return weights / weights.sum(), float(np.exp(-total / tokens))


def _has_unseen_member(classes: Classes, derived: Collection[str], text: Sentences, folds: Folds) -> Array:
    """Return which sentences have a member that a class made from the text would lack if their fold were held out."""
    members = classes.members(text)
    members = members.take(np.array([each.name in derived for each in classes.values()])[members.label])
    sentences = text.sentence_of[members.start]
    phrases = [text.tokens[start:end].tobytes() for start, end in zip(members.start, members.end, strict=True)]
    folds_of = defaultdict(set)
    for phrase, sentence in zip(phrases, sentences, strict=True):
        folds_of[phrase].add(folds.fold[sentence])
    is_alone = np.array([len(folds_of[phrase]) == 1 for phrase in phrases], bool) & (folds.trains[sentences])
    return np.bincount(sentences[is_alone], minlength=len(text)) > 0


def _describe(part: Part, weight: float, trainer: NgramTrainer | None) -> dict[str, Any]:
    if not isinstance(part, ClassNgram):
        return {"kind": "grammar", "weight": weight}
    ngram = part.ngram
    described = {
        "kind": "ngram" if trainer else "arpa",
        "weight": weight,
        "order": ngram.order,
        "ngrams": len(ngram.index) - 1,
        "classes": [each.name for each in part.classes.values()] if trainer else [],
        **(trainer.report() if trainer else {}),
    }
    if GARB in ngram.ids:
        described["garbage_probability"] = 10 ** ngram.log10(GARB)
    return described
