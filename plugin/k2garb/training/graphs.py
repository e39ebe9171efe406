"""The token graph of a supervision, in which each token sequence has one path, so that sums over paths are right."""

from dataclasses import replace

import numpy as np

from k2garb.arrays import pair_key
from k2garb.fsa import EPSILON, Fsa, optimize
from k2garb.garbage import GarbageModel
from k2garb.graph.arcs import NO_ARCS, Arcs, Draft, Role
from k2garb.graph.compile import TokenGraph, with_garbage
from k2garb.graph.epsilon import remove_epsilons_tropical
from k2garb.graph.spelling import spell
from k2garb.result import GARB
from k2garb.tokens.lexicon import Lexicon, spell_words
from k2garb.tokens.tokens import Tokens


def supervision_graph(words: Fsa, tokens: Tokens, garbage: GarbageModel, lexicon: Lexicon) -> TokenGraph:
    """Spell an epsilon-free word automaton, with none of the penalties of decoding. The result emits no words.

    A model's word separator must stand between words, and may follow the last. Its punctuation may stand after any.
    """
    arcs = Arcs.of(words.src + 1, words.dst + 1, 0, words.cost, words.label)  # State 0 only starts.
    wild = np.array([symbol == GARB for symbol in words.symbols])[words.label]
    stretches = arcs.take(wild)._replace(role=np.full(wild.sum(), Role.WILDCARD, np.uint8))
    final = np.append(np.float32(np.inf), words.final)
    draft = _with_separators(Draft(NO_ARCS, arcs.take(~wild), stretches, Arcs.of(0, 1), final, words.symbols), tokens)

    used = [words.symbols[word] for word in np.unique(words.label[~wild])]
    spellings = dict(zip(used, spell_words(used, tokens, lexicon, {}), strict=True))
    draft = spell(draft, [spellings.get(symbol, ()) for symbol in words.symbols])
    if wild.any():
        draft = with_garbage(draft, garbage, tokens)
    draft = remove_epsilons_tropical(draft)

    fsa = _unambiguous(Fsa.from_arrays(*draft.arcs[:4], draft.final))
    role = np.where(fsa.label < len(tokens), Role.WORD, Role.WILDCARD).astype(np.uint8)
    fsa = replace(fsa, symbols=(EPSILON,), aux=np.zeros_like(fsa.label))
    return TokenGraph(fsa, role, tokens, garbage if wild.any() else None)


def _with_separators(draft: Draft, tokens: Tokens) -> Draft:
    offset = 0 if tokens.separator is None else draft.num_states
    draft = draft._replace(
        words=draft.words._replace(dst=draft.words.dst + offset),
        garbage=draft.garbage._replace(dst=draft.garbage.dst + offset),
    )
    word_ends = np.union1d(draft.words.dst, draft.garbage.dst)
    gaps = [NO_ARCS, *(Arcs.of(word_ends, word_ends, column) for column in tokens.punctuation)]
    if tokens.separator is None:
        return draft._replace(arcs=Arcs.joined(gaps))
    gaps.append(Arcs.of(word_ends, word_ends - offset, tokens.separator))
    return draft._replace(arcs=Arcs.joined(gaps), final=np.tile(draft.final, 2))


def _unambiguous(fsa: Fsa) -> Fsa:
    """Determinise, unless that is done, as it is for most transcripts."""
    if len(np.unique(pair_key(fsa.src, fsa.label))) == fsa.num_arcs:
        return fsa
    return optimize(fsa)
