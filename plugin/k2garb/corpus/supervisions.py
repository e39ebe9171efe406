"""Results as Lhotse supervisions."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee

from k2garb.corpus.inputs import Input
from k2garb.corpus.manifests import Entry
from k2garb.result import Result


def as_supervisions(
    inputs: Iterable[Input], recognize: Callable[[Iterable[Input]], Iterable[Result]]
) -> Iterator[Entry]:
    """Yield a supervision's manifest entry for each input, in the time of the input's recording."""
    ours, theirs = tee(inputs)
    for item, result in zip(ours, recognize(theirs), strict=True):
        yield result.to_supervision_dict(**item.location())
