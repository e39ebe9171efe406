"""The log-sum over a batch of token graphs, as a differentiable function of the log-probs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from k2garb.arrays import Array, to_numpy
from k2garb.fsa import Fsa
from k2garb.fsa.forward import ctc_occupancy


def log_sums(
    log_probs: torch.Tensor, extra: torch.Tensor, lengths: Sequence[int], graphs: Sequence[Fsa], blank: int
) -> torch.Tensor:
    """Return each utterance's log-sum over its graph's paths and all their CTC alignments.

    Where no path fits it is minus infinity, and where a score that the graph reads is NaN it is NaN. Both have a
    gradient of 0. The sums are taken on the CPU, on torch's number of threads. Only the columns that a graph reads
    are copied there.

    :param log_probs: ``(batch, frames, columns)``, on any device. Padding is never read.
    :param extra: the garbage columns that follow those, if there are any.
    :param graphs: automata without epsilons, whose labels are columns.
    """
    index, places = _columns_read(graphs, log_probs.shape[2], extra.shape[2], blank)
    scores = log_probs.gather(2, torch.from_numpy(index).to(log_probs.device)[:, None].expand(-1, extra.shape[1], -1))
    if extra.shape[2]:
        scores = torch.cat([scores, extra], 2)
    labels = [own[graph.label] for graph, own in zip(graphs, places, strict=True)]
    scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
    return _LogSums.apply(scores, lengths, graphs, labels, places[:, blank].tolist())


def _columns_read(graphs: Sequence[Fsa], width: int, extra: int, blank: int) -> tuple[Array, Array]:
    """Return the token columns that each graph reads, padded with blank, and each label's place among them.

    The ``extra`` columns have the places after those.
    """
    is_read = np.zeros((len(graphs), width + extra), bool)
    is_read[:, blank] = True
    for own, graph in zip(is_read, graphs, strict=True):
        own[graph.label] = True
    places = is_read.cumsum(1) - 1
    most = places[:, width - 1].max() + 1
    places[:, width:] = most + np.arange(extra)
    index = np.full((len(graphs), most), blank, np.int64)
    rows, columns = np.nonzero(is_read[:, :width])
    index[rows, places[rows, columns]] = columns
    return index, places


class _LogSums(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        scores: torch.Tensor,
        lengths: Sequence[int],
        graphs: Sequence[Fsa],
        labels: Sequence[Array],
        blanks: Sequence[int],
    ) -> torch.Tensor:
        host = to_numpy(scores)
        occupancy = np.zeros_like(host)

        def log_sum(row: int) -> float:
            graph, own = graphs[row], np.s_[row, : lengths[row]]
            if not host[own].max(initial=0) < np.inf:
                return np.nan
            total, occupancy[own] = ctc_occupancy(
                graph.src, graph.dst, labels[row], graph.cost, graph.final, host[own].astype(np.float64), blanks[row]
            )
            return total

        if (threads := min(torch.get_num_threads(), len(graphs))) == 1:
            totals = list(map(log_sum, range(len(graphs))))
        else:
            with ThreadPoolExecutor(threads) as pool:
                totals = list(pool.map(log_sum, range(len(graphs))))
        context.save_for_backward(torch.from_numpy(occupancy).to(scores.device))
        return scores.new_tensor(totals)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return context.saved_tensors[0] * gradient[:, None, None], None, None, None, None
