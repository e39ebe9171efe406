"""The utterances behind the paths that a user gives."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from k2garb.audio.files import audio_files
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.inputs.inputs import (
    NPZ_ERRORS,
    AudioFile,
    Input,
    ManifestCut,
    StoredArray,
    Unreadable,
    open_archive,
)
from k2garb.manifests.jsonl import manifest_rows


def read_inputs(paths: Iterable[Pathlike], trusted: bool = False) -> Iterator[Input]:
    """Yield the utterances of audio files, folders of them, cut manifests, Shar folders and ``.npz`` files.

    It is lazy. A file or a line that cannot be read is an input too, whose result will be an error.

    :param trusted: let manifests run commands and fetch URLs, as Lhotse does.
    """
    for path in (Path(path).absolute() for path in paths):
        name = path.name.lower()
        if _is_shar(path):
            yield from _shar(path, trusted)
        elif path.is_dir():
            files = audio_files(path)
            yield from (AudioFile(file.stem, file) for file in files)
            if not files:
                yield _unreadable(path, "The folder has no audio files", "Name the files or the manifest")
        elif name.endswith((".jsonl", ".jsonl.gz")):
            yield from _manifest(path, trusted)
        elif name.endswith(".npz"):
            try:
                yield from [StoredArray(key, path) for key in open_archive(path).files]
            except NPZ_ERRORS as error:
                yield _unreadable(path, f"Cannot read the archive: {error}", "Save it with numpy.savez")
        else:
            yield AudioFile(path.stem, path)


def input_files(path: Path) -> list[Path]:
    """Return the files that :func:`read_inputs` opens first for a path."""
    if _is_shar(path):
        return sorted(path.glob("*.*.*"))
    return audio_files(path) if path.is_dir() else [path]


def _manifest(path: Path, trusted: bool) -> Iterator[Input]:
    entry = None
    for entry in manifest_rows(path):
        if isinstance(entry, K2garbError):
            yield Unreadable(path.name, entry)
        else:
            yield ManifestCut(entry.cells["id"], entry.cells, trusted)
    if entry is None:
        yield _unreadable(path, "The manifest has no cuts", "Check what wrote it")


def _is_shar(path: Path) -> bool:
    return path.is_dir() and any(path.glob("cuts.[0-9][0-9][0-9][0-9][0-9][0-9].jsonl*"))


def _shar(folder: Path, trusted: bool) -> Iterator[Input]:
    """Read shard by shard, so that a damaged one spoils only its own remaining cuts."""
    from lhotse import CutSet

    for manifest in sorted(folder.glob("cuts.*.jsonl*")):
        fields = {file.name.split(".")[0]: [str(file)] for file in folder.glob(f"*.{manifest.name.split('.')[1]}.*")}
        cuts = None
        for entry in manifest_rows(manifest):
            if isinstance(entry, K2garbError):
                yield Unreadable(manifest.name, entry)
                break
            try:
                cuts = cuts or iter(CutSet.from_shar(fields))
                yield ManifestCut(entry.cells["id"], next(cuts).to_dict(), trusted)
            except Exception as error:  # tarfile's errors, and Lhotse's assertions.
                cause = f"Cannot read the shard: {error}".rstrip(": .")
                yield Unreadable(entry.cells["id"], K2garbError(cause, Place(str(manifest)), "Export it again"))


def _unreadable(path: Path, cause: str, remedy: str) -> Input:
    return Unreadable(path.stem, K2garbError(cause, Place(str(path)), remedy))
