"""Decoding labelled recordings under many settings, and counting what each recording costs."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array
from k2garb.batching import map_batches
from k2garb.errors import K2garbError, Place, with_id
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded
from k2garb.language.language import Language
from k2garb.recognizer import Recognizer
from k2garb.scoring import Comparison, Conventions
from k2garb.scoring.metric import Counts
from k2garb.scoring.transcripts import Transcripts, name_ids
from k2garb.scoring.understanding import Understanding
from k2garb.scoring.word_metrics import TranscriptErrors
from k2garb.settings import Settings

FEWEST = 20
"""Recordings of commands, or with transcripts, that tuning needs."""

COLUMNS = (
    *("commands", "right_commands", "wrong_accepts", "false_rejects", "off_topic", "false_accepts"),
    *("words", "errors", "confidence"),
)
_GRAPHS_KEPT = 4

Outcomes = dict[str, Array]
"""For each of ``COLUMNS``, a number for each recording."""


class DecodingTrials:
    """Runs the acoustic model once. Settings that differ only after the search share a graph."""

    def __init__(self, language: Language, model: AcousticModel, inputs: Iterable[Input], labels: Transcripts) -> None:
        self._language, self._model = language, model
        self.references, self._log_probs = _labelled(labels, list(inputs), model)
        self.outcomes = cache(self._outcomes)
        self._recognizer = lru_cache(_GRAPHS_KEPT)(lambda graph: Recognizer(language, model, **vars(graph)))

    @property
    def speakers(self) -> list[str | None]:
        speakers = (self.references.record(row).get("speaker") for row in range(len(self._log_probs)))
        return [None if speaker is None else str(speaker) for speaker in speakers]

    def _outcomes(self, settings: Settings) -> Outcomes:
        results = self._recognizer(settings.graph).with_settings(**vars(settings)).recognize_loaded(self._log_probs)
        for result in results:
            if result.status == "error":
                raise K2garbError(with_id(result.id, result.reason or "").rstrip("."))
        comparison = Comparison(self.references, results, Conventions(language=self._language.locale))
        outcomes = dict.fromkeys(COLUMNS, np.zeros(len(results)))
        for metric in (Understanding(), TranscriptErrors()):
            counts = Counts.of(metric, comparison)
            outcomes |= {name: each for name, each in zip(counts.names, counts.table.T, strict=True) if name in COLUMNS}
        return outcomes | {"confidence": np.array([result.confidence for result in results])}


def loss(outcomes: Outcomes) -> Array:
    """A missed command costs 1, and acting wrongly 2. Word errors are counted in transcripts of average length."""
    words = outcomes["words"]
    errors = outcomes["errors"] / words[words > 0].mean() if words.any() else 0
    return errors + outcomes["false_rejects"] + 2 * (outcomes["wrong_accepts"] + outcomes["false_accepts"])


def _labelled(labels: Transcripts, inputs: list[Input], model: AcousticModel) -> tuple[Transcripts, list[Loaded]]:
    """Return the inputs' labels and log-probs in one order. Too few are refused before the model runs."""
    known, by_id = labels.positions(), {item.id: item for item in inputs}
    if len(by_id) < len(inputs):
        raise K2garbError("Two recordings have one id", remedy="Give each recording once, with a name of its own")
    if unknown := [id for id in by_id if id not in known]:
        raise K2garbError(f"No label for the {name_ids(unknown)}", labels.place(), "Label every recording")
    labels = labels.without(set(known) - set(by_id))
    usable = sum(bool(labels.record(n).get("intent", text)) for n, text in enumerate(labels.texts))
    if usable < FEWEST:
        cause = f"Only {usable} recordings have a command or a transcript, which is too few to tune on"
        raise K2garbError(cause, labels.place(), f"Give at least {FEWEST}. Nothing was changed")
    log_probs = []
    for batch in map_batches(list, [by_id[id] for id in labels.ids], model, workers=0, read_ahead=False):
        for one in batch:
            if one.error:
                raise one.error.placed(Place(one.item.id))
        log_probs += batch
    return labels, log_probs
