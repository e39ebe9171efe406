"""A network as nested series, choices and repeats, so that it can be drawn. Probabilities are dropped."""

from collections import defaultdict
from heapq import heappop, heappush

from k2garb.grammar.tree import NULL, VOID, Choice, Network, Node, Repeat, Series, choice, series


def as_expression(network: Network, max_work: int) -> Node | None:
    """Remove states one by one, those with the fewest ways through first. None if that takes too long."""
    start, end = -1, -2
    leaving: dict[int, dict[int, Node]] = defaultdict(dict)
    entering: dict[int, dict[int, None]] = defaultdict(dict)

    def connect(src: int, dst: int, item: Node) -> None:
        known = leaving[src].get(dst)
        leaving[src][dst] = item if known is None else choice([*_parts(known, Choice), *_parts(item, Choice)])
        entering[dst][src] = None

    for item, (src, dst, _) in zip(
        (NULL, NULL, *network.items), ((start, 0, 1), (1, end, 1), *network.links), strict=True
    ):
        connect(src, dst, item)
    queue = [(0, state) for state in sorted({*leaving, *entering} - {start, end})]
    while queue:
        promised, state = heappop(queue)
        if (ways := len(entering[state]) * len(leaving[state])) > promised:
            heappush(queue, (ways, state))
            continue
        max_work -= ways
        if max_work < 0:
            return None
        loop = [Repeat(leaving[state].pop(state), 0, None)] if state in leaving[state] else []
        for src in [other for other in entering[state] if other != state]:
            before = leaving[src].pop(state)
            for dst, after in leaving[state].items():
                connect(src, dst, series([*_parts(before, Series), *loop, *_parts(after, Series)]))
        for dst in leaving[state]:
            del entering[dst][state]
    return leaving[start].get(end, VOID)


def _parts(node: Node, kind: type[Series] | type[Choice]) -> tuple[Node, ...]:
    """Return the items of a short series or choice, to keep the result flat."""
    return node.items if isinstance(node, kind) and len(node.items) < 1000 else (node,)
