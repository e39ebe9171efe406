"""The job of aligning the transcript of each supervision of each cut."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from k2garb.acoustic import AcousticModel
from k2garb.acoustic.transducer.model import require_ctc
from k2garb.batching import map_batches
from k2garb.errors import K2garbError
from k2garb.inputs.inputs import Input, ManifestCut, Unreadable
from k2garb.inputs.log_probs import Loaded
from k2garb.jobs.tasks import Task
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import Segment, channels, duration_of, is_trimmed_to, segments
from k2garb.result import Result, Seconds
from k2garb.tokens.lexicon import Lexicon
from k2garb.training.aligner import Aligner

_OVERHANG: Seconds = 0.1  # How far a supervision may pass the ends of its cut.


@dataclass
class Align(Task):
    """Aligns each supervision on its own channel and span. Its result has its id, and times from its start.

    :param supervisions: make the supervisions, with ``alignment["word"]`` in their recordings' time, not results.
    :param penalties: the ``garbage_entry`` and ``skip_penalty`` of :class:`Aligner`.
    """

    make_model: Callable[[], AcousticModel]
    supervisions: bool = False
    lexicon: Lexicon = field(default_factory=dict)
    locale: str = "en"
    penalties: dict[str, float] = field(default_factory=dict)

    @cached_property
    def _model(self) -> AcousticModel:
        model = self.make_model()
        require_ctc(model, "Alignment")
        return model

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self._model.tokens, self._model.frame_shift, self.lexicon, self.locale, **self.penalties)

    def run(self, inputs: Iterable[Input]) -> Iterator[list[Entry]]:
        waiting: deque[tuple[str, int]] = deque()  # The id and number of parts of each cut that has gone to the model.

        def parts() -> Iterator[Input]:
            for item in inputs:
                own = _parts(item)
                waiting.append((item.id, len(own)))
                yield from own

        aligned: list[Entry] = []
        for entry in chain.from_iterable(map_batches(self._entries, parts(), self._model)):
            aligned.append(entry)
            if len(aligned) == waiting[0][1]:
                yield [{"id": waiting.popleft()[0], "aligned": aligned}]
                aligned = []

    def identity(self) -> object:
        model = self._model
        tokens = model.tokens.symbols, model.tokens.blank, model.frame_shift
        return ["align", model.fingerprint or tokens, self.supervisions, self.lexicon, self.locale, self.penalties]

    def wrote(self, entry: Entry) -> bool:
        return "status" in entry or "alignment_status" in (entry.get("custom") or {})

    def unpacked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return (one for entry in entries for one in entry["aligned"])

    def finished(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """A manifest of supervisions has no place for errors."""
        return (one for one in self.unpacked(entries) if not (self.supervisions and "status" in one))

    def _entries(self, batch: list[Loaded]) -> list[Entry]:
        return list(map(self._aligned, batch))

    def _aligned(self, loaded: Loaded) -> Entry:
        try:
            if loaded.error:
                raise loaded.error
            cut = loaded.item.entry()
            supervision = {**cut["supervisions"][0], "start": cut["start"]}
            result = self._aligner(loaded.log_probs, supervision["text"], loaded.item.id)
        except K2garbError as error:
            return Result(loaded.item.id, "error", str(error)).to_dict()
        if not self.supervisions:
            return result.to_dict()
        items = result.to_supervision_dict(offset=supervision["start"])["alignment"]
        return {
            **supervision,
            "alignment": {**(supervision.get("alignment") or {}), **items},
            "custom": {**(supervision.get("custom") or {}), "alignment_status": result.status},
        }


def to_ctm(supervisions: Iterable[Entry]) -> str:
    """Return aligned supervisions as NIST ctm, sorted as sclite needs. Words that were not said are left out."""
    rows = sorted(
        ("_".join(str(one.get("recording_id") or one["id"]).split()), channels(one)[0], start, duration, word, score)
        for one in supervisions
        for word, start, duration, score in one["alignment"]["word"]
        if duration
    )
    return "".join("{} {} {:.3f} {:.3f} {} {:.3f}\n".format(*row) for row in rows)


def _parts(item: Input) -> list[Input]:
    """Return a cut for each supervision. There is always one, if only an error."""
    try:
        cut = item.entry() if isinstance(item, ManifestCut) else {"supervisions": []}
    except K2garbError as error:
        return [Unreadable(item.id, error)]
    found = list(segments(cut))
    found = [segment for segment in found if is_trimmed_to(cut, segment.supervision)] or found
    if isinstance(item, ManifestCut) and found:
        return [_part(item, segment) for segment in found]
    missing = K2garbError("There is no transcript", remedy="Give a cut manifest whose supervisions have text")
    return [item if isinstance(item, Unreadable) else Unreadable(item.id, missing)]


def _part(item: ManifestCut, segment: Segment) -> Input:
    supervision, cut = segment.supervision, segment.cut or {}
    id, start = str(supervision.get("id") or item.id), supervision["start"] - segment.offset
    end = start + (duration_of(cut) if supervision.get("duration") is None else supervision["duration"])
    if not isinstance(supervision.get("text"), str):
        return Unreadable(id, K2garbError("The supervision has no text", remedy="Give its transcript"))
    if end <= start:
        return Unreadable(id, K2garbError("The supervision has no duration", remedy="Give the length of its speech"))
    if start < -_OVERHANG or end > duration_of(cut) + _OVERHANG:
        error = K2garbError("The supervision lies partly outside its cut", remedy="Give cuts that hold it whole")
        return Unreadable(id, error)
    start, end = max(start, 0.0), min(end, duration_of(cut))
    span = {"start": round((cut.get("start") or 0.0) + start, 8), "duration": round(end - start, 8)}
    line = {**cut, **span, "id": id, "supervisions": [{**supervision, **span, "id": id, "start": 0.0}]}
    return ManifestCut(id, line, item.trusted)
