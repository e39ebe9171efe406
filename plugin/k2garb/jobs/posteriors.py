"""Running an acoustic model over a corpus once."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from k2garb.acoustic import AcousticModel
from k2garb.corpus.inputs import Input
from k2garb.corpus.manifests import Entry, write_manifest
from k2garb.corpus.posteriors import store_posteriors
from k2garb.errors import K2garbError
from k2garb.recognizer import log_probs_or_error
from k2garb.search.frames import to_numpy


def compute_posteriors(
    inputs: Iterable[Input],
    model: AcousticModel,
    manifest: Path,
    on_error: Callable[[str, K2garbError], None],
) -> None:
    """Write a cut manifest whose cuts carry the model's log-probs, which go in a folder beside it.

    Cuts that already have this model's keep them, without running it.
    """

    def entries() -> Iterator[Entry]:
        seen = set()
        for item in inputs:
            value, _ = log_probs_or_error(item, model)
            try:
                if isinstance(value, K2garbError):
                    raise value
                if item.id in seen:
                    raise K2garbError("An earlier input has this id", remedy="Rename one of them")
                seen.add(item.id)
                yield store_posteriors(item.entry(), to_numpy(value), model, manifest.parent / "posteriors")
            except K2garbError as error:
                on_error(item.id, error)

    write_manifest(manifest, entries())
