"""Word arcs to token arcs."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from k2garb.arrays import Array
from k2garb.graph.arcs import NO_ARCS, Arcs, Draft, Role, check_token_size, join_token_arcs
from k2garb.tokens.tokens import Spelling


def spell(draft: Draft, spellings: Sequence[Sequence[Spelling]]) -> Draft:
    """Replace each word arc by token arcs for its spellings.

    Words that leave one state share a prefix tree, with each cost paid as early as it is certain. Once a word
    is alone on its branch, it shares its remaining tokens with the same word on its way to the same state.
    The word is emitted with its last token.

    :param spellings: those of each of the draft's symbols.
    """
    words, num_states = draft.words, draft.num_states
    flat = list(chain.from_iterable(spellings))
    length = np.array([len(spelling) for spelling in flat], np.int64)
    first = np.cumsum(length) - length
    tokens = np.fromiter(chain.from_iterable(flat), np.int64)
    width = int(tokens.max(initial=0)) + 1
    word_of_spelling = np.repeat(np.arange(len(spellings)), [len(ways) for ways in spellings])
    arc, spelling = join_token_arcs(words.word, word_of_spelling)
    # One row for each spelling still being written, at the state that it has reached.
    state, dst, word, residual = words.src[arc].astype(np.int64), words.dst[arc], words.word[arc], words.cost[arc]
    num_word_states, parts = num_states, [NO_ARCS]
    for depth in range(int(length.max(initial=0))):
        token, last = tokens[first[spelling] + depth], length[spelling] == depth + 1
        parts.append(Arcs.of(state[last], dst[last], token[last], residual[last], word[last], Role.WORD))
        state, dst, word, residual, spelling, token = (x[~last] for x in (state, dst, word, residual, spelling, token))

        branches, branch, size = np.unique(state * width + token, return_inverse=True, return_counts=True)
        paid = np.full(len(branches), np.inf, np.float32)
        np.minimum.at(paid, branch, residual)
        alone = size[branch] == 1
        target = np.where(alone, -1 - (spelling * num_word_states + dst), branch)
        targets, row, state = np.unique(target, return_index=True, return_inverse=True)
        state += num_states
        num_states += len(targets)
        check_token_size(sum(len(part.src) for part in parts) + len(branches))
        reached = np.empty(len(branches), np.int64)
        reached[branch] = state
        parts.append(Arcs.of(branches // width, reached, branches % width, paid, 0, Role.WORD))

        residual = residual - paid[branch]
        kept: Array = ~alone
        kept[row] = True
        state, dst, word, residual, spelling = (x[kept] for x in (state, dst, word, residual, spelling))
    return draft.extended(Arcs.joined(parts), num_states)._replace(words=NO_ARCS)
