"""The peer: a batched Viterbi search in plain PyTorch, with no pruning."""

import numpy as np
import torch

from k2garb.fsa import Fsa
from k2garb.search import Engine, Frames, Paths
from k2garb.search.engine import Pass


class TorchViterbi(Engine):
    """As an engine, it skips the same blank frames as k2garb's own. It finds only the best path.

    Utterances are sorted by length, so that a step works on just those that have not ended. It keeps every
    frame's costs and no back-pointers: the trace-back works out each step again, for one state.
    """

    def __init__(self, fsa: Fsa, blank: int, device: str) -> None:
        super().__init__(fsa, blank)
        order = np.argsort(fsa.dst, kind="stable")
        rank = np.arange(fsa.num_arcs) - np.searchsorted(fsa.dst[order], fsa.dst[order])
        into = np.full((fsa.num_states, rank.max() + 1), -1)
        into[fsa.dst[order], rank] = order
        self.src, self.dst, self.label, self.into = (
            torch.tensor(array, device=device).long() for array in (fsa.src, fsa.dst, fsa.label, into)
        )
        self.cost, self.final = (torch.tensor(array, device=device) for array in (fsa.cost, fsa.final))

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        device, lengths = self.cost.device, np.diff(attempt.bounds)
        order = np.argsort(-lengths)
        steps = np.arange(lengths.max())[:, None]
        live = steps < lengths[order]
        rows = attempt.rows[np.where(live, attempt.bounds[order] + steps, 0)]
        scores = frames.scores[torch.tensor(rows, device=device)].transpose(1, 2).contiguous()
        counts = live.sum(1).tolist()

        history = [torch.full((len(self.final), len(order)), torch.inf, device=device)]
        history[0][0] = 0
        ends = torch.empty_like(history[0])
        for frame, count, going_on in zip(scores, counts, [*counts[1:], 0], strict=True):
            reached = history[-1][self.src, :count] + self.cost[:, None] - frame[self.label, :count]
            costs = reached.new_full((len(self.final), count), torch.inf)
            history.append(costs.scatter_reduce_(0, self.dst[:, None].expand_as(reached), reached, "amin"))
            ends[:, going_on:count] = costs[:, going_on:]

        total, state = (ends + self.final[:, None]).min(0)
        path = torch.zeros(rows.shape, dtype=torch.int64, device=device)
        columns = torch.arange(len(order), device=device)[:, None]
        for step, count in reversed(list(enumerate(counts))):
            arcs, own = self.into[state[:count]], columns[:count]
            reached = history[step][self.src[arcs], own] + self.cost[arcs] - scores[step][self.label[arcs], own]
            best = arcs.gather(1, reached.masked_fill(arcs < 0, torch.inf).argmin(1, keepdim=True))[:, 0]
            path[step, :count], state[:count] = best, self.src[best]

        total = total.cpu().numpy()
        found = live & np.isfinite(total)
        paths.arcs[0, rows[found]] = path.cpu().numpy()[found]
        paths.costs[attempt.utterances[order], 0] = total
