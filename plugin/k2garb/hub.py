"""The files of a Hugging Face model, all from one revision, found without torch.

A cached model is used with no request to the Hub. What an interrupted download left out is fetched.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.extras import summary
from k2garb.files import read_text, write_text

_VOCABULARIES = ("tokenizer.json", "vocab.json")
_FEATURES = ("preprocessor_config.json", "processor_config.json")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # In transformers' order of preference.
_SMALL_FILES = ["config.json", "tokenizer_config.json", *_VOCABULARIES, *_FEATURES, "*.index.json"]
_WITH_ADAPTER = re.compile(r"(.+):([a-z]{3}(?:-[\w-]+)?)")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_WORTH_REMEMBERING = 1 << 26  # Bytes. A smaller file is hashed each time.


@dataclass(frozen=True)
class Checkpoint:
    """A folder that holds a model's small files, and its weights once they are fetched.

    :param repository: its name on the Hub, where ``folder`` is a snapshot in the cache.
    :param adapter: the language whose adapter and vocabulary are used, in a model that has several, as MMS does.
    """

    folder: Path
    repository: str | None = None
    adapter: str | None = None

    @classmethod
    def find(cls, name: str) -> "Checkpoint":
        """Return the model of a folder or a name on the Hub. Either may be followed by ``:`` and a language."""
        source, adapter = split_adapter(name)
        is_local = Path(source).is_dir()
        folder = Path(source).resolve() if is_local else _snapshot(source)
        if adapter is None and read_json(folder / "config.json").get("adapter_attn_dim"):
            adapter = read_json(folder / "tokenizer_config.json").get("target_lang")
            if is_local and not any(folder.glob(f"adapter.{adapter}.*")):  # Fine-tuning saves it with the rest.
                adapter = None
        return cls(folder, None if is_local else source, adapter)

    @property
    def name(self) -> str:
        """The repository or the absolute folder, with the adapter if it is not the default one."""
        is_default = self.adapter in (None, read_json(self.folder / "tokenizer_config.json").get("target_lang"))
        return (self.repository or str(self.folder)) + ("" if is_default else f":{self.adapter}")

    @property
    def config(self) -> dict[str, Any]:
        return read_json(self.folder / "config.json")

    @property
    def feature_config(self) -> dict[str, Any]:
        alone, in_processor = (read_json(self.folder / name) for name in _FEATURES)
        return alone or dict(in_processor.get("feature_extractor", {}))

    def weights(self) -> list[Path]:
        """Return the files of weights, after fetching any that the cache lacks."""
        if files := self._local_weights():
            return files
        if self.repository is None:
            raise K2garbError("The folder lacks the model's weights", Place(str(self.folder)), "Get a whole copy")
        from huggingface_hub import hf_hub_download

        names = list(self._published_digests())
        with _fetching(self.repository):
            return [Path(hf_hub_download(self.repository, name, revision=self.folder.name)) for name in names]

    def weight_digests(self) -> list[str]:
        """Return the SHA-256 of each file of :meth:`weights`, without fetching them. A folder may have none."""
        if files := self._local_weights():
            return [file_digest(file) for file in files]
        return list(self._published_digests().values()) if self.repository else []

    def _local_weights(self) -> list[Path]:
        present = {file.name for file in self.folder.iterdir() if file.exists()}
        names = self._weight_names(present)
        return [self.folder / name for name in names] if present.issuperset(names) else []

    def _weight_names(self, files: Collection[str]) -> list[str]:
        """Return which of a model's files transformers would load."""
        adapter = [f"adapter.{self.adapter}.safetensors"] if self.adapter else []
        for name in _WEIGHTS:
            if name in files:
                return [name, *adapter]
            if shards := read_json(self.folder / f"{name}.index.json").get("weight_map"):
                return sorted(set(shards.values())) + adapter
        return [_WEIGHTS[0], *adapter]

    def _published_digests(self) -> dict[str, str]:
        """Return the Hub's checksum of each file of weights, by name. A revision's never change, so they are kept."""
        from huggingface_hub import list_repo_tree

        assert self.repository
        record = cache_folder() / "revisions" / f"{self.folder.name}.json"
        if not (digests := read_json(record)):
            with _fetching(self.repository):
                files: Any = list(list_repo_tree(self.repository, revision=self.folder.name))
            digests = {file.path: file.lfs.sha256 for file in files if getattr(file, "lfs", None)}
            _remember(record, digests)
        names = self._weight_names(digests)
        if missing := [name for name in names if name not in digests]:
            raise K2garbError(f"The model has no {missing[0]}", Place(self.repository), "Give a whole CTC model")
        return {name: digests[name] for name in names}


def split_adapter(name: str) -> tuple[str, str | None]:
    """Return the model and the language of a name such as ``facebook/mms-1b-all:fra``."""
    match = None if Path(name).exists() else _WITH_ADAPTER.fullmatch(name)
    return (match[1], match[2]) if match else (name, None)


def cache_folder() -> Path:
    """Return where things that are derived from models are kept. It may be absent, or read-only."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "k2garb"


def file_digest(path: Path) -> str:
    """Return a file's SHA-256. A large file is read only once, until it is changed or moved."""
    path = path.resolve()
    if path.parent.name == "blobs" and _SHA256.fullmatch(path.name):  # The Hub's cache names files by it.
        return path.name
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return _sha256(path)
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    record = cache_folder() / "digests" / f"{hashlib.sha256(bytes(path)).hexdigest()[:32]}.json"
    if (known := read_json(record)).get("stamp") != stamp:
        known = {"stamp": stamp, "sha256": _sha256(path)}
        _remember(record, known)
    return str(known["sha256"])


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file, or an empty one if there is no such file."""
    if not path.exists():
        return {}
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        place = Place(str(path), getattr(error, "lineno", None))
        raise K2garbError("This is not a JSON object", place, "Get a whole copy of the file") from error


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _remember(record: Path, content: dict[str, Any]) -> None:
    with suppress(OSError, K2garbError):  # With a read-only cache, the work is done again next time.
        write_text(record, json.dumps(content))


def _snapshot(repository: str) -> Path:
    """Return the cached snapshot, completed at its own revision if need be, or else the latest one."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    with _fetching(repository):
        config = try_to_load_from_cache(repository, "config.json")
        revision = Path(config).parent.name if isinstance(config, str) else None
        with suppress(OSError):  # It is absent, or known to be incomplete.
            folder = Path(snapshot_download(repository, allow_patterns=_SMALL_FILES, local_files_only=True))
            if revision and all(any((folder / n).exists() for n in names) for names in (_VOCABULARIES, _FEATURES)):
                return folder
        return Path(snapshot_download(repository, revision=revision, allow_patterns=_SMALL_FILES))


@contextmanager
def _fetching(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        raise K2garbError(
            f"Cannot get the model {repository!r}: {summary(error)}",
            remedy="Check the connection, and give the name of a CTC model on the Hugging Face Hub or its folder",
        ) from error
