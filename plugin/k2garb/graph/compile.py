"""Compiling a word automaton into a decoding graph with garbage arcs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.fsa.fsa import Fsa
from k2garb.garbage import GarbageModel
from k2garb.graph.arcs import Arcs, Role, check_size, final_through, remove_epsilons
from k2garb.graph.spelling import spell_arcs
from k2garb.graph.topology import apply_ctc
from k2garb.result import GARB
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon, spell_words
from k2garb.tokens.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Graph:
    """A frame automaton over the columns of ``tokens``, followed by those of ``garbage``.

    A word is emitted on the first frame of its last token, and a ``GARB`` on its own first frame.

    :param role: each arc's :class:`Role`.
    :param garbage: None if no arc reads garbage.
    """

    fsa: Fsa
    role: NDArray[np.uint8]
    tokens: Tokens
    garbage: GarbageModel | None

    def to_k2(self, device: Any = "cpu") -> Any:
        """Return an arc-sorted ``k2.Fsa`` whose ``aux_labels`` index ``fsa.symbols``.

        Its labels are the model's own columns, wherever blank is, and then the garbage model's.
        """
        from k2garb.fsa.k2 import to_k2

        return to_k2(self.fsa, device)


def compile_graph(
    words: Fsa,
    tokens: Tokens,
    garbage: GarbageModel,
    settings: Settings,
    lexicon: Lexicon | None = None,
    places: Mapping[str, Place] | None = None,
) -> Graph:
    """Compile a word automaton. It may have epsilon arcs, in no cycle of negative cost, and ``GARB`` arcs.

    :param places: where words were written, for the error that lists those that cannot be spelt.
    """
    symbols = tuple(words.symbols) if GARB in words.symbols else (*words.symbols, GARB)
    garb = symbols.index(GARB)
    language, final, inner, outer = _turn(words, settings)
    spoken = language.take((language.word != 0) & (language.word != garb))
    wild = language.take(language.word == garb)
    epsilons = [language.take(language.word == 0)]

    # With a separator token, a word ends in a twin of its target state, and the separator leads on from there.
    states = np.arange(len(final))
    twin = 0 if tokens.separator is None else len(final)
    gaps = [Arcs.of(states[1:], states[1:], column) for column in tokens.punctuation]
    if tokens.separator is not None:
        gaps += [Arcs.of(states[1:] + offset, states[1:], tokens.separator) for offset in (0, twin)]
        epsilons.append(Arcs.of(states[1:] + twin, states[1:], cost=settings.separator_penalty))
        final = np.tile(final_through(epsilons[0], final), 2)  # The last word needs no separator.

    used = np.unique(spoken.word).tolist()
    spellings = spell_words([symbols[word] for word in used], tokens, lexicon or {}, places or {})
    tokens = tokens.expecting([symbols[word] for word in used], lexicon or {})
    by_word = dict(zip(used, spellings, strict=True))
    spelt, num_states = spell_arcs(
        spoken._replace(dst=spoken.dst + twin, cost=spoken.cost - np.float32(settings.word_bonus)),
        [by_word.get(word, ()) for word in range(len(symbols))],
        len(final),
    )

    entry = settings.garbage_entry
    stretches = Arcs.joined(
        [
            Arcs.of(wild.src, wild.dst, 0, wild.cost, garb, Role.WILDCARD),
            Arcs.of(inner, inner, 0, entry + settings.inner_garbage_entry, garb, Role.INNER),
            Arcs.of(outer, outer, 0, entry, garb, Role.OUTER),
        ]
    )
    subgraph = _checked_subgraph(garbage, tokens)
    noise, exits, num_states = _insert(subgraph, stretches._replace(dst=stretches.dst + twin), num_states)

    final = np.concatenate([final, np.full(num_states - len(final), np.inf, np.float32)])
    arcs, final = remove_epsilons(Arcs.joined([spelt, noise, *gaps]), Arcs.joined([*epsilons, exits]), final)
    penalty = garbage.penalty(tokens) if settings.garbage_penalty is None else settings.garbage_penalty
    frame_cost = np.array([settings.blank_penalty, 0, penalty, penalty, penalty], np.float32)
    arcs, final = apply_ctc(arcs, final, tokens.blank, frame_cost)
    arcs = arcs.sorted()
    fsa = Fsa(arcs.src, arcs.dst, arcs.label, arcs.cost, final.astype(np.float32), symbols, arcs.word)
    return Graph(fsa, arcs.role, tokens, garbage if len(stretches.src) else None)


def _turn(words: Fsa, settings: Settings) -> tuple[Arcs, Array, Array, Array]:
    """Return a whole turn's word arcs and final costs, and the states for inner and for outer garbage.

    State 0 only starts. State 1 comes before a command and state 2 after it; the language's own follow.
    With garbage, a turn may also end in state 1, and several commands lead back to it.
    """
    ends = np.flatnonzero(np.isfinite(words.final))
    after = 1 if settings.garbage and settings.multiple_commands else 2
    arcs = Arcs.joined(
        [
            Arcs.of([0, 1], [1, 3], cost=[0, settings.command_penalty if settings.garbage else 0]),
            Arcs.of(words.src + 3, words.dst + 3, cost=words.cost * settings.lm_scale, word=words.label),
            Arcs.of(ends + 3, after, cost=words.final[ends] * settings.lm_scale),
        ]
    )
    final = np.full(words.num_states + 3, np.inf, np.float32)
    final[[after, 1 if settings.garbage else after]] = 0
    if not settings.garbage:
        return arcs, final, ends[:0], ends[:0]
    spoken = words.label != 0
    inner = np.intersect1d(words.dst[spoken], words.src) + 3
    return arcs, final, inner, np.unique([1, after])


def _checked_subgraph(garbage: GarbageModel, tokens: Tokens) -> Fsa:
    subgraph = garbage.subgraph(tokens)
    labels = subgraph.label
    if np.any((labels < 0) | (labels >= len(tokens) + garbage.num_columns) | (labels == tokens.blank)):
        raise K2garbError(
            f"The sub-graph of {type(garbage).__name__} reads blank, or a column that there is not",
            remedy="Use labels below len(tokens) + num_columns, other than blank",
        )
    return subgraph


def _insert(subgraph: Fsa, stretches: Arcs, num_states: int) -> tuple[Arcs, Arcs, int]:
    """Replace each of ``stretches`` by the garbage sub-graph. Return its arcs, its exits and the state count.

    Stretches with the same target and role share one copy. At least one arc of it is read.
    """
    keys, copy = np.unique(stretches.dst.astype(np.int64) * len(Role) + stretches.role, return_inverse=True)
    check_size((len(keys) + len(copy)) * subgraph.num_arcs)
    base = (num_states + np.arange(len(keys)) * subgraph.num_states)[:, None]
    first = slice(0, subgraph.offsets[1])
    ends = np.flatnonzero(np.isfinite(subgraph.final))

    def flat(*columns: Any) -> Arcs:
        return Arcs(*(column.ravel() for column in Arcs.of(*columns)))

    entries = flat(
        stretches.src[:, None],
        base[copy] + subgraph.dst[first],
        subgraph.label[first],
        stretches.cost[:, None] + subgraph.cost[first],
        stretches.word[:, None],
        stretches.role[:, None],
    )
    role = (keys % len(Role))[:, None]
    body = flat(base + subgraph.src, base + subgraph.dst, subgraph.label, subgraph.cost, 0, role)
    exits = flat(base + ends, (keys // len(Role))[:, None], 0, subgraph.final[ends])
    return Arcs.joined([entries, body]), exits, num_states + len(keys) * subgraph.num_states
