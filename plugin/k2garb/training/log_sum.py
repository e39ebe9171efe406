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
    _, frames, width = log_probs.shape
    read = [np.union1d(graph.label[graph.label < width], [blank]) for graph in graphs]
    most = max(map(len, read))
    index = np.stack([np.append(columns, [blank] * (most - len(columns))) for columns in read]).astype(np.int64)
    gathered = log_probs.gather(2, torch.from_numpy(index).to(log_probs.device)[:, None].expand(-1, frames, -1))
    scores = torch.cat([gathered, extra], 2).to(torch.promote_types(log_probs.dtype, torch.float32))
    labels = [
        np.where(graph.label < width, np.searchsorted(columns, graph.label), most + graph.label - width)
        for graph, columns in zip(graphs, read, strict=True)
    ]
    blanks = [int(np.searchsorted(columns, blank)) for columns in read]
    return _LogSums.apply(scores, lengths, graphs, labels, blanks)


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
            if not np.all(host[own] < np.inf):
                return np.nan
            total, occupancy[own] = ctc_occupancy(
                graph.src, graph.dst, labels[row], graph.cost, graph.final, host[own].astype(np.float64), blanks[row]
            )
            return total

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            totals = list(pool.map(log_sum, range(len(graphs))))
        context.save_for_backward(torch.from_numpy(occupancy).to(scores.device))
        return scores.new_tensor(totals)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return context.saved_tensors[0] * gradient[:, None, None], None, None, None, None
