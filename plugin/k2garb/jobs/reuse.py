"""Keeping the posteriors that an earlier run stored, so that a job only computes those of new or changed audio."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from k2garb.acoustic import AcousticModel
from k2garb.errors import K2garbError
from k2garb.inputs.inputs import Input, ManifestCut
from k2garb.inputs.posteriors import FIELDS, relocated
from k2garb.manifests.jsonl import Entry, Row, manifest_rows
from k2garb.manifests.supervisions import duration_of


class EarlierPosteriors:
    """Those of a manifest, which need not exist, that carry a fingerprint of this model."""

    def __init__(self, manifest: Path | None, model: AcousticModel) -> None:
        self._model = model
        self._fields = dict(_stored_fields(manifest, model)) if manifest and manifest.is_file() else {}

    def attached_to(self, item: Input) -> Input:
        """Return the input as a cut with its earlier posteriors if they still hold, and otherwise as it is."""
        return _with_fields(item, self._fields[item.id], self._model) if item.id in self._fields else item


def _stored_fields(manifest: Path, model: AcousticModel) -> Iterator[tuple[str, Entry]]:
    for row in manifest_rows(manifest):
        with suppress(KeyError, TypeError):
            custom = relocated(row.cells, manifest.parent)["custom"] if isinstance(row, Row) else {}
            fingerprint = custom["posteriors_fingerprint"]
            if model.fingerprint and fingerprint["model"] == model.fingerprint and fingerprint["audio"]:
                yield fingerprint["id"], {name: custom[name] for name in FIELDS}


def _with_fields(item: Input, fields: Entry, model: AcousticModel) -> Input:
    with suppress(K2garbError, KeyError):
        entry = item.entry()
        own, span = entry.get("custom") or {}, (entry.get("start") or 0, duration_of(entry))
        stored_span = fields["posteriors"]["start"], fields["posteriors_fingerprint"]["duration"]
        if entry.get("recording") and "posteriors" not in own and span == stored_span:
            cut = ManifestCut(item.id, {**entry, "custom": {**own, **fields}}, getattr(item, "trusted", False))
            return item if cut.stored(model) is None else cut
    return item
