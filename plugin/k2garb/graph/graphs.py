"""What compiling gives: a token graph (icefall's LG), and a frame graph (its HLG)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from k2garb.arrays import Array
from k2garb.fsa.fsa import Fsa
from k2garb.fsa.k2 import import_k2, to_k2_dict
from k2garb.garbage import GarbageModel
from k2garb.graph.arcs import Role
from k2garb.tokens.tokens import Tokens

if TYPE_CHECKING:
    import k2
    import torch


@dataclass(frozen=True, eq=False)
class TokenGraph:
    """An automaton without epsilons or blanks, each of whose arcs reads one token or one garbage column.

    A word is emitted with its last token, and a ``GARB`` with its first. The fields are those of :class:`Graph`.
    """

    fsa: Fsa
    role: NDArray[np.uint8]
    tokens: Tokens
    garbage: GarbageModel | None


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

    def to_k2(self, device: "str | torch.device" = "cpu") -> "k2.Fsa":
        """Return an arc-sorted ``k2.Fsa`` whose ``aux_labels`` index ``fsa.symbols``, with ``lm_scores``.

        Its labels are the model's own columns, wherever blank is, and then the garbage model's.
        """
        return import_k2().Fsa.from_dict(to_k2_dict(self.fsa, lm_scores=self.lm_scores())).to(device)

    def lm_scores(self) -> tuple[Array, Array]:
        """Return the language's share of the score of each arc, and of ending in each state.

        The penalty for a frame of garbage or of blank is no part of that share, so that rescoring keeps it.
        """
        fsa, loops = self.fsa, self.fsa.src == self.fsa.dst
        penalty = np.zeros((fsa.label.max(initial=0) + 1, len(Role)), np.float32)
        penalty[fsa.label[loops], self.role[loops]] = fsa.cost[loops]
        return penalty[fsa.label, self.role] - fsa.cost, -fsa.final
