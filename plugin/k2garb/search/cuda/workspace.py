"""The device memory that one launch works in."""

from typing import Any, NamedTuple

from k2garb.search.cuda.layout import NO_ARC, Links, States, Tokens

_LINKS_A_TOKEN = 2  # On average, in a lattice.
_BUSIEST_FRAME = 16  # Its links, over the average frame's tokens.
_MOST = 1 << 30  # The kernel counts in int32.


class Room(NamedTuple):
    """How many states, tokens and links each block has memory for."""

    states: int
    tokens: int
    links: int

    @classmethod
    def of(cls, states: int, arcs: int, frames: int, tokens_a_frame: int, keep_links: bool) -> "Room":
        """Return room for about ``tokens_a_frame``, and never for more than the graph could fill."""
        if keep_links:
            links = frames * min(arcs, _LINKS_A_TOKEN * tokens_a_frame)
        else:
            links = min(arcs, _BUSIEST_FRAME * tokens_a_frame)
        return cls(states, 1 + frames * min(states, tokens_a_frame), max(links, 1))

    @property
    def size(self) -> int:
        """One block's bytes."""
        return 16 * self.states + 20 * (self.tokens + self.links)

    def blocks_in(self, memory: int) -> int:
        """Return how many blocks fit in so many bytes."""
        return memory // self.size if max(self) <= _MOST else 0

    def allocate(self, blocks: int, device: Any) -> tuple[States, Tokens, Links]:
        import torch

        def arrays(size: int, integers: int) -> list[Any]:
            kinds = [torch.float64] + [torch.int32] * integers
            return [torch.empty((blocks, size), dtype=kind, device=device) for kind in kinds]

        states = States(*arrays(self.states, 2))
        states.cost.fill_(torch.inf)
        states.arc.fill_(NO_ARC)
        return states, Tokens(*arrays(self.tokens, 3)), Links(*arrays(self.links, 3))
