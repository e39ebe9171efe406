"""The utterances behind the paths that a user gives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from k2garb.audio.cuts import recording_cut
from k2garb.audio.files import AUDIO_SUFFIXES, audio_files, file_ids
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.inputs.archives import archive_inputs
from k2garb.inputs.inputs import AudioFile, Input, ManifestCut, Unreadable
from k2garb.inputs.posteriors import relocated
from k2garb.manifests.jsonl import Entry, Row, has_json_suffix, manifest_rows, read_manifest
from k2garb.manifests.supervisions import kind_of

_LISTED = AUDIO_SUFFIXES | {".raw", ".pcm"}  # Headerless audio cannot be read, and is reported.


def read_inputs(paths: Iterable[Pathlike], trusted: bool = False) -> Iterator[Input]:
    """Yield the utterances of audio files, folders of them, manifests, Shar folders and ``.npz`` files.

    It is lazy. A file or a line that cannot be read is an input too, whose result will be an error. No two inputs
    have the same id: audio files are told apart by their folders, and any other repeat gets ``#2``, ``#3`` and so on.

    :param trusted: let manifests run commands and fetch URLs, as Lhotse does.
    """
    counts: dict[str, int] = {}
    for item in _listed([Path(path).absolute() for path in paths], trusted):
        id = item.id
        while id in counts:
            counts[item.id] += 1
            id = f"{item.id}#{counts[item.id]}"
        counts[id] = 1
        yield item if id == item.id else replace(item, id=id)


def read_cuts(path: Pathlike) -> Iterator[Entry]:
    """Yield a manifest's cuts, which find their stored posteriors even if the manifest's folder has moved."""
    folder = Path(path).resolve().parent
    return (relocated(cut, folder) for cut in read_manifest(path))


def input_files(path: Path) -> list[Path]:
    """Return the files that :func:`read_inputs` opens first for a path."""
    if _is_shar(path):
        return sorted(path.glob("*.*.*"))
    return audio_files(path, _LISTED) if path.is_dir() else [path]


def _listed(paths: list[Path], trusted: bool) -> Iterator[Input]:
    audio = {path: input_files(path) for path in paths if _holds_audio_files(path)}
    ids = file_ids(file for files in audio.values() for file in files)
    for path in paths:
        if audio.get(path):
            yield from (AudioFile(ids[file], file) for file in audio[path])
        elif path in audio:
            yield _unreadable(path, "The folder has no audio files", "Name the files or the manifest")
        elif path.is_dir():
            yield from _shar(path, trusted)
        else:
            yield from _manifest(path, trusted) if has_json_suffix(path) else archive_inputs(path)


def _holds_audio_files(path: Path) -> bool:
    return not _is_shar(path) if path.is_dir() else not has_json_suffix(path) and path.suffix.lower() != ".npz"


def _manifest(path: Path, trusted: bool) -> Iterator[Input]:
    row, folder = None, path.resolve().parent
    for row in manifest_rows(path):
        yield _row_input(row, folder, trusted) if isinstance(row, Row) else _unreadable_line(path, row)
    if row is None:
        yield _unreadable(path, "The manifest has no cuts", "Check what wrote it")


def _row_input(row: Row, folder: Path, trusted: bool) -> Input:
    entry, kind = row.cells, kind_of(row.cells)
    if kind == "supervision":
        remedy = "Give cuts, which lhotse cut simple makes of recordings and supervisions"
        return Unreadable(entry["id"], K2garbError("This is a supervision, which has no audio", row.place, remedy))
    try:
        cut = recording_cut(entry) if kind == "recording" else relocated(entry, folder)
    except (LookupError, TypeError):
        return Unreadable(entry["id"], K2garbError("This is not a Lhotse recording", row.place, "Correct the manifest"))
    return ManifestCut(entry["id"], cut, trusted)


def _is_shar(path: Path) -> bool:
    return path.is_dir() and any(path.glob("cuts.[0-9][0-9][0-9][0-9][0-9][0-9].jsonl*"))


def _shar(folder: Path, trusted: bool) -> Iterator[Input]:
    """Read shard by shard, so that a damaged one spoils only its own remaining cuts."""
    from lhotse import CutSet

    for manifest in sorted(folder.glob("cuts.*.jsonl*")):
        fields = {file.name.split(".")[0]: [str(file)] for file in folder.glob(f"*.{manifest.name.split('.')[1]}.*")}
        cuts = None
        for row in manifest_rows(manifest):
            if isinstance(row, K2garbError):
                yield _unreadable_line(manifest, row)
                break
            try:
                cuts = cuts or iter(CutSet.from_shar(fields))
                yield ManifestCut(row.cells["id"], next(cuts).to_dict(), trusted)
            except Exception as error:  # tarfile's errors, and Lhotse's assertions.
                cause = f"Cannot read the shard: {error}".rstrip(": .")
                yield Unreadable(row.cells["id"], K2garbError(cause, Place(str(manifest)), "Export it again"))


def _unreadable_line(path: Path, error: K2garbError) -> Input:
    return Unreadable(str(Place(path.name, error.place.line if error.place else None)), error)


def _unreadable(path: Path, cause: str, remedy: str) -> Input:
    return Unreadable(path.stem, K2garbError(cause, Place(str(path)), remedy))
