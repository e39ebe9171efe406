"""Compiling a word automaton into a decoding graph with garbage arcs, stage by stage."""

from collections.abc import Mapping

import numpy as np

from k2garb.errors import K2garbError, Place
from k2garb.fsa.fsa import Fsa
from k2garb.garbage import GarbageModel
from k2garb.graph.arcs import NO_ARCS, Arcs, Draft, Role, check_token_size
from k2garb.graph.epsilon import final_through_epsilons, remove_epsilons_tropical
from k2garb.graph.graphs import Graph, TokenGraph
from k2garb.graph.spelling import spell
from k2garb.graph.topology import apply_ctc
from k2garb.result import GARB
from k2garb.settings import GraphSettings
from k2garb.tokens.lexicon import Lexicon, spell_words
from k2garb.tokens.tokens import Tokens

FIRST_WORD_STATE = 3
"""State ``s`` of the word automaton is state ``s + FIRST_WORD_STATE`` of both graphs."""

__all__ = ["FIRST_WORD_STATE", "Graph", "TokenGraph", "apply_ctc", "compile_graph", "compile_tokens", "with_garbage"]


def compile_graph(
    words: Fsa,
    tokens: Tokens,
    garbage: GarbageModel,
    settings: GraphSettings,
    lexicon: Lexicon | None = None,
    places: Mapping[str, Place] | None = None,
) -> Graph:
    """Compile a word automaton for a CTC model: :func:`compile_tokens`, and then :func:`apply_ctc`."""
    return apply_ctc(compile_tokens(words, tokens, garbage, settings, lexicon, places), settings)


def compile_tokens(
    words: Fsa,
    tokens: Tokens,
    garbage: GarbageModel,
    settings: GraphSettings,
    lexicon: Lexicon | None = None,
    places: Mapping[str, Place] | None = None,
) -> TokenGraph:
    """Compile a word automaton. It may have epsilon arcs, in no cycle of negative cost, and ``GARB`` arcs.

    The result keeps the cost of each best path, not sums over paths: it is for decoding.

    :param places: where words were written, for the error that lists those that cannot be spelt.
    """
    draft = _turn(words, settings)
    reads_garbage = len(draft.garbage.src) > 0
    used = [draft.symbols[word] for word in np.unique(draft.words.word)]
    spellings = dict(zip(used, spell_words(used, tokens, lexicon or {}, places or {}), strict=True))

    draft = _with_word_gaps(draft, tokens, settings.separator_penalty)
    draft = spell(draft, [spellings.get(symbol, ()) for symbol in draft.symbols])
    draft = with_garbage(draft, garbage, tokens)
    draft = remove_epsilons_tropical(draft)

    arcs = draft.arcs.sorted()
    fsa = Fsa(arcs.src, arcs.dst, arcs.label, arcs.cost, draft.final, draft.symbols, arcs.word)
    return TokenGraph(fsa, arcs.role, tokens.expecting(used, lexicon or {}), garbage if reads_garbage else None)


def _checked_subgraph(garbage: GarbageModel, tokens: Tokens) -> Fsa:
    subgraph = garbage.subgraph(tokens)
    labels = subgraph.label
    if np.any((labels < 0) | (labels >= len(tokens) + garbage.num_columns) | (labels == tokens.blank)):
        raise K2garbError(
            f"The sub-graph of {type(garbage).__name__} reads blank, or a column that there is not",
            remedy="Use labels below len(tokens) + num_columns, other than blank",
        )
    return subgraph


def _turn(words: Fsa, settings: GraphSettings) -> Draft:
    """Return a whole turn at the level of words, with the settings' weights and the places for garbage.

    State 0 only starts. State 1 comes before a command and state 2 after it; the language's own follow.
    With garbage, a turn may also end in state 1, and several commands lead back to it.
    """
    symbols = tuple(words.symbols) if GARB in words.symbols else (*words.symbols, GARB)
    garb = symbols.index(GARB)
    ends = np.flatnonzero(np.isfinite(words.final))
    after = 1 if settings.garbage and settings.multiple_commands else 2
    arcs = Arcs.joined(
        [
            Arcs.of([0, 1], [1, FIRST_WORD_STATE], cost=[0, settings.command_penalty if settings.garbage else 0]),
            Arcs.of(
                words.src + FIRST_WORD_STATE,
                words.dst + FIRST_WORD_STATE,
                cost=words.cost * settings.lm_scale,
                word=words.label,
            ),
            Arcs.of(ends + FIRST_WORD_STATE, after, cost=words.final[ends] * settings.lm_scale),
        ]
    )
    final = np.full(words.num_states + FIRST_WORD_STATE, np.inf, np.float32)
    final[[after, 1 if settings.garbage else after]] = 0

    wild = arcs.take(arcs.word == garb)
    garbage = [Arcs.of(wild.src, wild.dst, 0, wild.cost, garb, Role.WILDCARD)]
    if settings.garbage:
        inner, outer = np.intersect1d(words.dst[words.label != 0], words.src) + FIRST_WORD_STATE, np.unique([1, after])
        garbage += [
            Arcs.of(inner, inner, 0, settings.garbage_entry + settings.inner_garbage_entry, garb, Role.INNER),
            Arcs.of(outer, outer, 0, settings.garbage_entry, garb, Role.OUTER),
        ]
    spoken = arcs.take((arcs.word != 0) & (arcs.word != garb))
    spoken = spoken._replace(cost=spoken.cost - np.float32(settings.word_bonus))
    return Draft(NO_ARCS, spoken, Arcs.joined(garbage), arcs.take(arcs.word == 0), final, symbols)


def _with_word_gaps(draft: Draft, tokens: Tokens, separator_penalty: float) -> Draft:
    """Allow punctuation and word separators between words.

    With a separator token, a word or garbage ends in a new *word-end* state, one for each state. The separator leads
    on from there to the state itself, and so does an epsilon with the penalty. The last word needs neither.
    """
    states, offset = np.arange(1, draft.num_states), draft.num_states
    gaps = [NO_ARCS, *(Arcs.of(states, states, column) for column in tokens.punctuation)]
    if tokens.separator is None:
        return draft._replace(arcs=Arcs.joined(gaps))
    gaps += [Arcs.of(source, states, tokens.separator) for source in (states, states + offset)]
    return draft._replace(
        arcs=Arcs.joined(gaps),
        words=draft.words._replace(dst=draft.words.dst + offset),
        garbage=draft.garbage._replace(dst=draft.garbage.dst + offset),
        epsilons=Arcs.joined([draft.epsilons, Arcs.of(states + offset, states, cost=separator_penalty)]),
        final=np.tile(final_through_epsilons(draft), 2),
    )


def with_garbage(draft: Draft, garbage: GarbageModel, tokens: Tokens) -> Draft:
    """Replace each stretch of garbage by the garbage model's sub-graph, of which at least one arc is read.

    Stretches with the same target and role share one copy.
    """
    stretches, subgraph = draft.garbage, _checked_subgraph(garbage, tokens)
    keys, copy = np.unique(stretches.dst.astype(np.int64) * len(Role) + stretches.role, return_inverse=True)
    check_token_size((len(keys) + len(copy)) * subgraph.num_arcs)
    target, role = np.divmod(keys[:, None], len(Role))
    base = (draft.num_states + np.arange(len(keys)) * subgraph.num_states)[:, None]
    first = slice(0, subgraph.offsets[1])
    ends = np.flatnonzero(np.isfinite(subgraph.final))
    entries = Arcs.of(
        stretches.src[:, None],
        base[copy] + subgraph.dst[first],
        subgraph.label[first],
        stretches.cost[:, None] + subgraph.cost[first],
        stretches.word[:, None],
        stretches.role[:, None],
    )
    body = Arcs.of(base + subgraph.src, base + subgraph.dst, subgraph.label, subgraph.cost, 0, role)
    exits = Arcs.of(base + ends, target, 0, subgraph.final[ends])
    draft = draft.extended(Arcs.joined([entries, body]), draft.num_states + len(keys) * subgraph.num_states)
    return draft._replace(garbage=NO_ARCS, epsilons=Arcs.joined([draft.epsilons, exits]))
