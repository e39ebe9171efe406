"""Small models, made-up log-probs and slow references for the tests."""

import string

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.tokens.tokens import Tokens

LETTERS = [*string.ascii_lowercase, "'"]
PIECES = ["▁the", "▁a", "▁on", "▁off", "▁no", "▁l", "▁s", "▁t", "ar", "er", "ge", "ll", "te", "▁", *LETTERS]


def character_model():
    """Like wav2vec2: blank first, upper case, a separator."""
    return AcousticModel(Tokens(["<pad>", "<unk>", "|", *(letter.upper() for letter in LETTERS)], 0), 0.02)


def subword_model():
    """Like parakeet: blank last, and pieces that start words."""
    return AcousticModel(Tokens(["<unk>", *PIECES, "<pad>"], len(PIECES) + 1), 0.08)


def speak(model, text, margin=12.0):
    """Return the log-probs of a model that clearly hears ``text``. A ``.`` among the words is a second's pause."""
    tokens = model.tokens
    columns = [tokens.blank] * 3
    for word in text.split():
        if word == ".":
            columns += [tokens.blank] * round(1 / model.frame_shift)
            continue
        for column in (*tokens.spell(word)[0], *([] if tokens.separator is None else [tokens.separator])):
            columns += [column, tokens.blank]
    logits = np.zeros((len(columns), len(tokens)), np.float32)
    logits[np.arange(len(columns)), columns] = margin
    return log_softmax(logits)


def log_softmax(logits):
    return (logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)).astype(np.float32)


def sentence_costs(fsa, scores):
    """Return the best cost of every word sequence that a frame automaton gives ``scores``, with no pruning."""
    best = {(0, ()): 0.0}
    for row in scores:
        reached = {}
        for (state, words), cost in best.items():
            for arc in range(fsa.offsets[state], fsa.offsets[state + 1]):
                key = int(fsa.dst[arc]), (*words, int(fsa.aux[arc])) if fsa.aux[arc] else words
                total = cost + float(fsa.cost[arc]) - float(row[fsa.label[arc]])
                if total < reached.get(key, np.inf):
                    reached[key] = total
        best = reached
    costs = {}
    for (state, words), cost in best.items():
        if cost + fsa.final[state] < costs.get(words, np.inf):
            costs[words] = cost + float(fsa.final[state])
    return costs
