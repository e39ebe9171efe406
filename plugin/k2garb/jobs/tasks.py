"""What a job does to each input. A task can be pickled, and sets itself up once in each process."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from k2garb.acoustic import AcousticModel
from k2garb.arrays import to_numpy
from k2garb.batching import map_batches
from k2garb.errors import K2garbError
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded
from k2garb.inputs.posteriors import store_posteriors
from k2garb.jobs.reuse import EarlierPosteriors
from k2garb.language.storage import language_digest
from k2garb.live.recordings import turns_of
from k2garb.manifests.jsonl import Entry
from k2garb.recognizer import Recognizer
from k2garb.result import Result


class Task(ABC):
    """Makes exactly one JSON object of each input."""

    @abstractmethod
    def run(self, inputs: Iterable[Input]) -> Iterator[list[Entry]]:
        """Yield the objects in order, in batches."""

    @abstractmethod
    def identity(self) -> object:
        """Return JSON that differs between any two tasks whose outputs could."""

    def wrote(self, entry: Entry) -> bool:
        """Return whether a file that starts with this object is an earlier output, which may be replaced."""
        return True

    def unpacked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Yield what the objects stand for, where one holds several."""
        return iter(entries)

    def finished(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Yield what belongs in the final file."""
        return self.unpacked(entries)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def failure(entry: Entry) -> str | None:
    """Return why a task's object is an error, or None if it is none."""
    fields = _outcome(entry)
    return str(fields.get("reason")) if fields.get("status") == "error" else None


def _outcome(entry: Entry) -> Entry:
    """A supervision has its result's fields under ``custom``."""
    custom = entry.get("custom") if "alignment" in entry else None
    return custom if isinstance(custom, dict) else entry


def _unnamed(model: AcousticModel) -> object:
    """Return all that tells apart models with no fingerprint."""
    return [model.tokens.symbols, model.tokens.blank, model.frame_shift]


@dataclass
class Decode(Task):
    """Recognises each input.

    :param make_recognizer: such as ``partial(Recognizer.load, "lang")``.
    :param supervisions: make Lhotse supervisions in place of results.
    """

    make_recognizer: Callable[[], Recognizer]
    supervisions: bool = False

    @cached_property
    def _recognizer(self) -> Recognizer:
        return self.make_recognizer()

    def run(self, inputs: Iterable[Input]) -> Iterator[list[Entry]]:
        return map_batches(self._entries, inputs, self._recognizer.model, self._recognizer.workers)

    def _entries(self, batch: list[Loaded]) -> list[Entry]:
        return [
            result.to_supervision_dict(**loaded.item.location()) if self.supervisions else result.to_dict()
            for loaded, result in zip(batch, self._recognizer.recognize_loaded(batch), strict=True)
        ]

    def identity(self) -> object:
        recognizer = self._recognizer
        language, garbage = recognizer.language, recognizer.garbage_model
        digest = hashlib.sha256(json.dumps([recognizer.state, language_digest(language)]).encode())
        fsa = recognizer.in_context().decoder().fsa
        for array in (fsa.src, fsa.dst, fsa.label, fsa.cost, fsa.final, fsa.aux):
            digest.update(b"" if array is None else array.tobytes())
        return [
            digest.hexdigest(),
            asdict(recognizer.settings),
            recognizer.language.nbest_needed(),
            [type(garbage).__qualname__, repr(vars(garbage))],
            recognizer.model.fingerprint or _unnamed(recognizer.model),
            self.supervisions,
        ]

    def wrote(self, entry: Entry) -> bool:
        return "status" in _outcome(entry)


@dataclass
class Turns(Task):
    """Cuts each input into turns, and recognises them as ``decode`` would.

    :param timing: the ``pause`` and ``longest`` of a stream.
    """

    decode: Decode
    timing: dict[str, Any] = field(default_factory=dict)

    def run(self, inputs: Iterable[Input]) -> Iterator[list[Entry]]:
        recognizer = self.decode._recognizer
        recognizer.stream(**self.timing)  # Refuses bad timing before the model has run for an hour.
        return map_batches(self._entries, inputs, recognizer.model, recognizer.workers)

    def _entries(self, batch: list[Loaded]) -> list[Entry]:
        recognizer, entries = self.decode._recognizer, []
        for loaded in batch:
            where = loaded.item.location()
            where["recording_id"] = where.get("recording_id") or loaded.item.id
            turns = [
                turn.to_supervision_dict(**where) if self.decode.supervisions else turn.to_dict()
                for turn in turns_of(recognizer, loaded, **self.timing)
            ]
            entries.append({"id": loaded.item.id, "turns": turns})
        return entries

    def identity(self) -> object:
        return [self.decode.identity(), self.timing]

    def wrote(self, entry: Entry) -> bool:
        return self.decode.wrote(entry)

    def unpacked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return (turn for entry in entries for turn in entry["turns"])


@dataclass
class Posteriors(Task):
    """Stores each input's log-probs under ``folder``, and makes the cut that points to them.

    Cuts that already have this model's keep them, without running it.

    :param earlier: the manifest of an earlier run, whose posteriors are kept where they still hold.
    """

    make_model: Callable[[], AcousticModel]
    folder: Path
    earlier: Path | None = None

    @cached_property
    def _model(self) -> AcousticModel:
        return self.make_model()

    def run(self, inputs: Iterable[Input]) -> Iterator[list[Entry]]:
        return map_batches(self._entries, map(self._earlier.attached_to, inputs), self._model)

    @cached_property
    def _earlier(self) -> EarlierPosteriors:
        return EarlierPosteriors(self.earlier, self._model)

    def _entries(self, batch: list[Loaded]) -> list[Entry]:
        entries = []
        for loaded in batch:
            try:
                if loaded.error:
                    raise loaded.error
                cut = loaded.item.entry()
                entries.append(store_posteriors(cut, to_numpy(loaded.log_probs), self._model, self.folder))
            except K2garbError as error:
                entries.append(Result(loaded.item.id, "error", str(error)).to_dict())
        return entries

    def identity(self) -> object:
        return [self._model.fingerprint or _unnamed(self._model), str(self.folder)]

    def wrote(self, entry: Entry) -> bool:
        return isinstance(custom := entry.get("custom"), dict) and "posteriors_version" in custom

    def finished(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return (entry for entry in entries if not failure(entry))
