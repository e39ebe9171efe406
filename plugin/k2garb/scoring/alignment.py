"""Alignments of many utterances at once: sclite's, the GARB-aware one, and plain edit distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.scoring import kernel
from k2garb.scoring.kernel import CORRECT, DELETION, SUBSTITUTION
from k2garb.scoring.symbols import GARBAGE, NOTHING, Symbols, Texts, running_total

EDITS = "CSDI"


class Costs(NamedTuple):
    """What a substitution, a deletion or insertion, and leaving out an optional word cost."""

    change: float
    skip: float
    optional: float


SCLITE = Costs(4, 3, 2)
UNIT = Costs(1, 1, 0.001)


class Step(NamedTuple):
    """One column of an alignment. ``edit`` is C, S, D or I, and a side with no word is None."""

    edit: str
    ref: str | None
    hyp: str | None


@dataclass(frozen=True)
class Alignment:
    """Parallel arrays of steps. Utterance ``n`` has those from ``starts[n]`` to ``starts[n + 1]``.

    :param edits: indices into ``EDITS``.
    :param ref: indices into ``words``, or -1 for none; so is ``hyp``.
    :param hyp_place: which symbol of the hypotheses a step has, or -1. A stretched GARB's steps share one.
    """

    edits: Array
    ref: Array
    hyp: Array
    hyp_place: Array
    starts: Array
    words: list[str]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> list[Step]:
        span = slice(self.starts[index], self.starts[index + 1])
        columns = self.edits[span].tolist(), self.ref[span].tolist(), self.hyp[span].tolist()
        return [
            Step(EDITS[edit], self.words[ref] if ref >= 0 else None, self.words[hyp] if hyp >= 0 else None)
            for edit, ref, hyp in zip(*columns, strict=True)
        ]

    def count(self, mask: Array) -> Array:
        """Return how many of each utterance's steps ``mask`` selects."""
        return np.diff(np.searchsorted(np.flatnonzero(mask), self.starts))


def align_texts(
    refs: Texts,
    hyps: Texts,
    symbols: Symbols,
    ids: Sequence[str],
    costs: Costs = SCLITE,
    garb_matches: bool = True,
) -> Alignment:
    """Align as sclite does. ``garb_matches`` says whether ``GARB`` is right for the reference word "garb"."""
    skip = np.where(symbols.optional, costs.optional, costs.skip).astype(np.float32)
    skip[NOTHING] = 0.001
    key = symbols.key.copy()
    key[[NOTHING] if garb_matches else [NOTHING, GARBAGE]] = -1
    fragments = symbols.fragments(garb_matches)
    align_all = kernel.aligner(int((np.diff(refs.starts) + 1) @ (np.diff(hyps.starts) + 1)))
    steps, starts, done = align_all(*refs, *hyps, key, skip, fragments, np.float32(costs.change))
    if done < len(ids):
        cause = f"{ids[done]!r} is too long to align in {kernel.MAX_TABLE_BYTES >> 30} GB"
        raise K2garbError(cause, remedy="Split it into utterances of at most 60,000 words")

    ref, hyp = (
        np.append(refs.symbols, np.int32(-1))[steps[:, 1]],
        np.append(hyps.symbols, np.int32(-1))[steps[:, 2]],
    )
    edits, hyp_place = steps[:, 0].astype(np.uint8), steps[:, 2].copy()
    if symbols.optional.any():
        optional = np.append(symbols.optional, False)
        edits[(edits >= DELETION) & (optional[ref] | optional[hyp])] = CORRECT
    real = (ref != NOTHING) & (hyp != NOTHING)
    if real.all():
        return Alignment(edits, ref, hyp, hyp_place, starts, symbols.words)
    return Alignment(edits[real], ref[real], hyp[real], hyp_place[real], running_total(real)[starts], symbols.words)


def align_garbage(refs: Texts, hyps: Texts, symbols: Symbols, ids: Sequence[str]) -> Alignment:
    """Shrink each run of GARBs to one, align as sclite does, and stretch it over the deletions around it."""
    garbage = np.append(hyps.symbols == GARBAGE, False)
    repeated = garbage & np.roll(garbage, 1)
    repeated[hyps.starts] = False
    kept = ~repeated[:-1]
    found = align_texts(refs, hyps.keep(kept), symbols, ids, garb_matches=False)
    found.hyp_place[:] = np.append(np.flatnonzero(kept), -1)[found.hyp_place]
    _stretch(found)
    return found


def _stretch(alignment: Alignment) -> None:
    """In each stretch of errors that has a GARB, hand its deleted words to the first GARB, in place."""
    edits, hyp = alignment.edits, alignment.hyp
    wrong = np.append((edits == SUBSTITUTION) | (edits == DELETION), False)
    opens = ~np.roll(wrong, 1)
    opens[alignment.starts] = True
    steps = np.flatnonzero(wrong)
    stretch = np.cumsum(opens[steps])

    with_garb, first = np.unique(stretch[hyp[steps] == GARBAGE], return_index=True)
    garb_step = np.full(len(steps) + 1, -1)
    garb_step[with_garb] = steps[hyp[steps] == GARBAGE][first]
    steps, garb_step = steps[garb_step[stretch] >= 0], garb_step[stretch][garb_step[stretch] >= 0]
    # Each deletion becomes a copy of the GARB, and sorting moves the other hypothesis words aside for it.
    sources = np.sort(np.where(edits[steps] == DELETION, garb_step, steps))
    hyp[steps], alignment.hyp_place[steps] = hyp[sources], alignment.hyp_place[sources]
    edits[steps] = SUBSTITUTION
