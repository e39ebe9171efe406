"""The dynamic programme that aligns two word networks, with sclite's arithmetic and its order of ties.

A text is a run of symbols in which ``OPEN``, ``OR`` and ``CLOSE`` mark alternations. It becomes a list of
nodes, each a word with one predecessor or a join of two branches, so that a cell of the table has at most
three ways in and its back pointer fits in two bits. Costs are float32, as sclite's are: the rounding of its
0.001 for an empty branch decides some ties.

These are plain Python functions, which Numba compiles once a process has enough work to repay its import.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from k2garb.arrays import Array
from k2garb.jit import jit

Fragments = tuple[Array, Array, Array]

OPEN, OR, CLOSE = 0, 1, 2
JOIN = -1
DIAGONAL, INSERT, DELETE = 0, 1, 2
CORRECT, SUBSTITUTION, DELETION, INSERTION = 0, 1, 2, 3
WHOLE, PREFIX, SUFFIX = 0, 1, 2

MAX_TABLE_BYTES = 2**30
_INTERPRETED_CELLS = 100_000
_cells_so_far = 0


def build_nodes(text: Array, nodes: Array, stack: Array) -> tuple[int, int]:
    """Fill ``nodes`` with rows ``(symbol, predecessor, other predecessor, place in text)``.

    Node 0 is the start and the last is the end. Return their number, and the longest reach of a predecessor.
    """
    count, reach, depth, last = 1, 1, 0, 0
    nodes[0, 0] = JOIN
    for place in range(len(text)):
        symbol = text[place]
        if symbol == OPEN:
            depth += 1
            stack[depth, 0], stack[depth, 1] = last, -1
            continue
        first = last if symbol > CLOSE else stack[depth, 1]
        if first >= 0:
            nodes[count, 0] = symbol if symbol > CLOSE else JOIN
            nodes[count, 1], nodes[count, 2], nodes[count, 3] = first, last, place
            reach = max(reach, count - min(first, last))
            last = count
            count += 1
        if symbol == OR:
            stack[depth, 1] = last
            last = stack[depth, 0]
        elif symbol == CLOSE:
            depth -= 1
    return count, reach


def fragment_matches(a: int, b: int, fragments: Fragments) -> bool:
    """Whether the fragment ``a`` begins or ends the word ``b``; if only ``b`` is one, the other way round."""
    kind, starts, letters = fragments
    if kind[a] == WHOLE:
        a, b = b, a
    length = starts[a + 1] - starts[a] - 1
    if length > starts[b + 1] - starts[b]:
        return False
    here = starts[a] if kind[a] == PREFIX else starts[a] + 1
    there = starts[b] if kind[a] == PREFIX else starts[b + 1] - length
    same = 0
    while same < length and letters[here + same] == letters[there + same]:
        same += 1
    return bool(same == length)


def fill_table(
    ref: Array, hyp: Array, costs: Array, back: Array, key: Array, skip: Array, fragments: Fragments, change: np.float32
) -> None:
    """Fill the back pointers, four to a byte. ``costs`` is a ring of the latest rows."""
    kind = fragments[0]
    for i in range(len(ref)):
        a = ref[i, 0]
        row, above, beside = (
            costs[i % len(costs)],
            costs[ref[i, 1] % len(costs)],
            costs[ref[i, 2] % len(costs)],
        )
        key_a, kind_a, skip_a = key[a], kind[a], skip[a]
        best, packed = np.float32(0), 0
        for j in range(len(hyp)):
            b, left = hyp[j, 0], hyp[j, 1]
            if a != JOIN and b != JOIN:
                same = 0 <= key_a == key[b]
                if (kind_a | kind[b]) != WHOLE and not same:
                    same = fragment_matches(a, b, fragments)
                diagonal = above[left] + (np.float32(0) if same else change)
                insert = (best if left == j - 1 else row[left]) + skip[b]
                delete = above[j] + skip_a
                best = min(insert, min(diagonal, delete))
                move = DIAGONAL if diagonal == best else INSERT if insert == best else DELETE
            elif i > 0 and a == JOIN:
                best, move = min(above[j], beside[j]), beside[j] < above[j]
            elif j > 0 and b == JOIN:
                best, move = min(row[left], row[hyp[j, 2]]), row[hyp[j, 2]] < row[left]
            elif i > 0:
                best, move = above[j] + skip_a, DELETE
            else:
                best, move = (row[left] + skip[b] if j else np.float32(0)), INSERT
            row[j] = best
            packed = (packed if j & 3 else 0) | int(move) << 2 * (j & 3)
            back[i, j >> 2] = packed


def trace_back(ref: Array, hyp: Array, back: Array, key: Array, fragments: Fragments, steps: Array) -> int:
    """Write the best path backwards, as rows ``(edit, place in ref, place in hyp)``; return its length."""
    kind = fragments[0]
    i, j, count = len(ref) - 1, len(hyp) - 1, 0
    while i > 0 or j > 0:
        move = (back[i, j >> 2] >> 2 * (j & 3)) & 3
        a, b = ref[i, 0], hyp[j, 0]
        if i > 0 and a == JOIN:
            i = int(ref[i, 1 + move])
        elif j > 0 and b == JOIN:
            j = int(hyp[j, 1 + move])
        else:
            if move == DIAGONAL:
                same = 0 <= key[a] == key[b] or ((kind[a] | kind[b]) != WHOLE and fragment_matches(a, b, fragments))
                steps[count, 0] = CORRECT if same else SUBSTITUTION
            else:
                steps[count, 0] = INSERTION if move == INSERT else DELETION
            steps[count, 1] = -1 if move == INSERT else ref[i, 3]
            steps[count, 2] = -1 if move == DELETE else hyp[j, 3]
            i = i if move == INSERT else int(ref[i, 1])
            j = j if move == DELETE else int(hyp[j, 1])
            count += 1
    return count


def align_all(
    refs: Array,
    ref_starts: Array,
    hyps: Array,
    hyp_starts: Array,
    key: Array,
    skip: Array,
    fragments: Fragments,
    change: np.float32,
) -> tuple[Array, Array, int]:
    """Align each pair of texts.

    :param key: for each symbol, a number that is equal for words that match, or -1 to match none.
    :param skip: each symbol's cost of deletion or insertion.
    :param fragments: each symbol's kind, and the offsets and bytes of the spellings.
    :param change: the cost of a substitution.
    :return: rows ``(edit, index into refs or -1, index into hyps or -1)``; each pair's first row; and the
        number of pairs aligned, which stops short at a pair whose table would pass ``MAX_TABLE_BYTES``.
    """
    pairs = len(ref_starts) - 1
    longest = 0
    for n in range(pairs):
        longest = max(longest, ref_starts[n + 1] - ref_starts[n], hyp_starts[n + 1] - hyp_starts[n])
    ref, hyp = np.zeros((longest + 1, 4), np.int32), np.zeros((longest + 1, 4), np.int32)
    stack = np.empty((longest + 1, 2), np.int32)
    path = np.empty((2 * longest, 3), np.int32)
    steps = np.empty((len(refs) + len(hyps), 3), np.int32)
    starts = np.zeros(pairs + 1, np.int64)
    for n in range(pairs):
        rows, reach = build_nodes(refs[ref_starts[n] : ref_starts[n + 1]], ref, stack)
        columns, _ = build_nodes(hyps[hyp_starts[n] : hyp_starts[n + 1]], hyp, stack)
        if columns * (rows // 4 + 4 * int(reach)) > MAX_TABLE_BYTES:
            return steps, starts, n
        costs = np.empty((reach + 1, columns), np.float32)
        back = np.empty((rows, columns // 4 + 1), np.uint8)
        fill_table(ref[:rows], hyp[:columns], costs, back, key, skip, fragments, change)
        length = trace_back(ref[:rows], hyp[:columns], back, key, fragments, path)
        starts[n + 1] = starts[n] + length
        for k in range(length):
            at = starts[n + 1] - 1 - k
            steps[at, 0] = path[k, 0]
            steps[at, 1] = -1 if path[k, 1] < 0 else ref_starts[n] + path[k, 1]
            steps[at, 2] = -1 if path[k, 2] < 0 else hyp_starts[n] + path[k, 2]
    return steps[: starts[pairs]], starts, pairs


@cache
def _compiled() -> Callable[..., tuple[Array, Array, int]]:
    import numba.extending

    for helper in (build_nodes, fragment_matches, fill_table, trace_back):
        numba.extending.register_jitable(helper)
    return jit(align_all)


def aligner(cells: int) -> Callable[..., tuple[Array, Array, int]]:
    """Return :func:`align_all` in the form that is quicker for this many more table cells."""
    global _cells_so_far
    _cells_so_far += cells
    return align_all if _cells_so_far <= _INTERPRETED_CELLS else _compiled()
