"""Learning from labelled turns which extra words leave a command's meaning as it is."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from k2garb.building.labels import agrees
from k2garb.grammar import Grammar
from k2garb.lm.sentences import Sentences
from k2garb.lm.spans import Matcher
from k2garb.locales import Phrase, Phrases, find_locale
from k2garb.nlu.parser import LabelledTurn


def harmless_phrases(turns: Sequence[LabelledTurn], grammar: Grammar, locale: str) -> tuple[Phrase, ...]:
    """Return the words before or after a sentence of the grammar in turns that are labelled as it alone would be.

    A phrase is left out if it also stands beside a sentence in a turn that is labelled otherwise, or if it holds a
    slot's value or a word that negates or restricts: a label shows too little to trust those elsewhere.
    """
    match = cache(grammar.match)
    beside: set[Phrase] = set()
    contradicted: list[tuple[Phrase, Phrase]] = []
    for row, stretches in _sentences_in(turns, grammar).items():
        turn, words = turns[row], turns[row].words
        for start, end in stretches:
            if (found := match(words[start:end])) and agrees(turn, found, words[start:end], locale):
                beside |= {words[:start], words[end:]}
                break
        else:
            contradicted += [(words[:start], words[end:]) for start, end in stretches]
    for before, after in contradicted:
        beside -= {before[start:] for start in range(len(before))} | {after[:end] for end in range(len(after) + 1)}
    table = find_locale(locale)
    unsafe: Phrases = table.negations | table.restrictors | table.retractions
    return tuple(
        sorted(words for words in beside if words and not unsafe.occur_in(words) and not grammar.find_values(words))
    )


def _sentences_in(turns: Sequence[LabelledTurn], grammar: Grammar) -> dict[int, list[tuple[int, int]]]:
    """Return for each turn the stretches of its words that are sentences of the grammar, the longest first."""
    if not turns:
        return {}
    text = Sentences.of(turn.words for turn in turns)
    spans = Matcher(grammar.to_fsa()).spans(text, np.arange(len(text.tokens)))
    spans = spans.take(np.argsort(spans.start - spans.end, kind="stable"))
    rows = text.sentence_of[spans.start]
    first = text.bounds[rows] + 1
    stretches = defaultdict(list)
    for row, start, end in np.column_stack([rows, spans.start - first, spans.end - first]).tolist():
        if end > start:
            stretches[row].append((start, end))
    return stretches
