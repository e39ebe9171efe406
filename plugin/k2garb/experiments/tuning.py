"""Choosing weights, penalties and a threshold for one acoustic model, from a few labelled recordings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.inputs.inputs import Input
from k2garb.inputs.log_probs import Loaded, read, run_model
from k2garb.language.language import Language
from k2garb.recognizer import Recognizer
from k2garb.scoring import Comparison, Conventions
from k2garb.scoring.metric import Counts
from k2garb.scoring.readers import Source, load
from k2garb.scoring.tables import Table, as_markdown
from k2garb.scoring.transcripts import Transcripts, name_ids
from k2garb.scoring.understanding import Understanding
from k2garb.scoring.word_metrics import TranscriptErrors

FEWEST = 20
"""Recordings of commands, or with transcripts, that tuning needs."""

FOLDS = 5
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
CANDIDATES = {
    "blank_penalty": (0.0, 1.5, 3.0, 4.5),
    "lm_scale": (0.4, 0.7, 1.0, 1.4),
    "word_bonus": (0.0, 1.0, 2.5),
    "garbage_entry": (5.0, 8.0, 12.0),
    "garbage_penalty": (1.5, 2.5, 4.0, 6.0),
    "separator_penalty": (2.0, 4.0, 8.0),
}
_LEAST_GAIN = 0.5  # Of a recording. A smaller gain changes no weight.
_COLUMNS = (
    *("commands", "right_commands", "wrong_accepts", "false_rejects", "off_topic", "false_accepts"),
    *("words", "errors"),
)

Changes = tuple[tuple[str, float], ...]
Outcomes = dict[str, Array]


@dataclass(frozen=True)
class Tuning:
    """What :func:`tune` found. ``str`` gives its report.

    :param language: a copy that holds ``changes`` for the model.
    :param untuned: each recording's counts before tuning.
    :param held_out: its counts under the settings that were chosen without it.
    :param trade_off: the counts at each threshold, with the chosen weights.
    """

    language: Language
    changes: dict[str, float]
    untuned: Outcomes
    held_out: Outcomes
    trade_off: dict[float, Outcomes]
    notes: list[str]

    def __str__(self) -> str:
        tables = [_table("", {"untuned": self.untuned, "tuned, cross-validated": self.held_out})]
        if self.trade_off:
            tables.append(_table("threshold", {f"{level:g}": counts for level, counts in self.trade_off.items()}))
        chosen = ", ".join(f"{name} {value:g}" for name, value in self.changes.items())
        verdict = f"Chosen: {chosen}." if chosen else "Nothing did better than the language's own settings."
        return "\n\n".join([*map(as_markdown, tables), "\n".join([*self.notes, verdict])])


def tune(
    language: Language, model: AcousticModel, inputs: Iterable[Input], labels: Source, false_accepts: float = 0.01
) -> Tuning:
    """Choose settings by coordinate descent, and keep only what the rate demands or what wins in cross-validation.

    :param labels: transcripts, intents with slots, or both. A null intent marks a recording as off-topic.
    :param false_accepts: the largest share of the off-topic recordings that may be accepted.
    """
    language = replace(language, tuned={k: v for k, v in language.tuned.items() if k != (model.name or "")})
    references, heard = _labelled(load(labels, "ref"), list(inputs), model)
    search = _Search(cache(lambda changes: _outcomes(language, model, heard, references, changes)), false_accepts)
    everything, default = np.ones(len(heard), bool), language.settings.threshold
    untuned = search.outcomes(())
    off_topic = int(untuned["off_topic"].sum())
    judged = language.settings.reject and bool(off_topic or untuned["commands"].any())

    def choose(rows: Array, weights: bool, best_threshold: bool) -> Changes:
        changes = search.weights(rows) if weights else ()
        return search.threshold(changes, rows, default, best_threshold) if judged else changes

    def cross_validated(freedom: tuple[bool, ...]) -> Outcomes:
        fold = np.random.default_rng(0).permutation(len(heard)) % FOLDS
        each = [search.outcomes(choose(fold != number, *freedom)) for number in range(FOLDS)]
        return {name: np.choose(fold, [counts[name] for counts in each]) for name in _COLUMNS}

    tried = {freedom: cross_validated(freedom) for freedom in product((False, True), repeat=2)}
    freedom = min(tried, key=lambda each: round(_loss(tried[each]).sum(), 6))
    changes, notes = choose(everything, *freedom), []
    if judged and off_topic * false_accepts < 1:
        notes.append(
            f"{off_topic} off-topic recordings cannot show a false-accept rate of {100 * false_accepts:g}%, "
            f"so the threshold is no lower than {default:g}."
        )
    if search.outcomes(changes)["false_accepts"].sum() > false_accepts * off_topic and judged:
        notes.append("No threshold is within the false-accept rate. Check the off-topic recordings' labels.")
    curve = {level: search.outcomes(_with(changes, "threshold", level)) for level in THRESHOLDS if judged}
    tuned = replace(language, tuned={**language.tuned, model.name or "": dict(changes)})
    return Tuning(tuned, dict(changes), untuned, tried[freedom], curve, notes)


@dataclass
class _Search:
    """Choices among settings, each judged on some ``rows`` of the recordings."""

    outcomes: Callable[[Changes], Outcomes]
    false_accepts: float

    def loss(self, changes: Changes, rows: Array) -> float:
        return float(_loss(self.outcomes(changes))[rows].sum())

    def weights(self, rows: Array) -> Changes:
        best: Changes = ()
        for name, values in [*CANDIDATES.items()] * 2:
            rival = min((_with(best, name, value) for value in values), key=lambda each: self.loss(each, rows))
            if self.loss(rival, rows) <= self.loss(best, rows) - _LEAST_GAIN:
                best = rival
        return best

    def threshold(self, weights: Changes, rows: Array, default: float, best: bool) -> Changes:
        """Return the nearest to ``default`` of the thresholds within the rate or, if ``best``, of their best."""
        allowed = self.false_accepts * self.outcomes(weights)["off_topic"][rows].sum()
        levels = sorted((t for t in THRESHOLDS if t > default or allowed >= 1), key=lambda t: abs(t - default))

        def rank(changes: Changes) -> tuple[float, float]:
            excess = max(0, self.outcomes(changes)["false_accepts"][rows].sum() - allowed)
            return excess, round(self.loss(changes, rows), 6) if best else 0

        return min([weights, *(_with(weights, "threshold", level) for level in levels)], key=rank)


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
    heard = []
    for id in labels.ids:
        heard.append(run_model(read(by_id[id], model), model))
        if error := heard[-1].error:
            raise error.placed(Place(id))
    return labels, heard


def _outcomes(
    language: Language, model: AcousticModel, heard: list[Loaded], references: Transcripts, changes: Changes
) -> Outcomes:
    settings: dict[str, Any] = dict(changes)
    results = Recognizer(language, model, **settings).recognize_loaded(heard)
    spoken_in = language.grammar.main_rule.language if language.grammar else "en"
    comparison = Comparison(references, results, Conventions(language=spoken_in))
    outcomes = dict.fromkeys(_COLUMNS, np.zeros(len(heard)))
    for metric in (Understanding(), TranscriptErrors()):
        counts = Counts.of(metric, comparison)
        outcomes |= {
            name: column for name, column in zip(counts.names, counts.table.T, strict=True) if name in outcomes
        }
    return outcomes


def _loss(counts: Outcomes) -> Array:
    """A missed command costs 1, and acting wrongly 2. Word errors are counted in transcripts of average length."""
    words = counts["words"]
    errors = counts["errors"] / words[words > 0].mean() if words.any() else 0
    return errors + counts["false_rejects"] + 2 * (counts["wrong_accepts"] + counts["false_accepts"])


def _with(changes: Changes, name: str, value: float) -> Changes:
    return tuple(sorted({**dict(changes), name: value}.items()))


def _table(title: str, rows: dict[str, Outcomes]) -> Table:
    shares = {
        "right": ("right_commands", "commands"),
        "wrong": ("wrong_accepts", "commands"),
        "rejected": ("false_rejects", "commands"),
        "false accepts": ("false_accepts", "off_topic"),
        "word errors": ("errors", "words"),
    }
    shares = {name: pair for name, pair in shares.items() if any(counts[pair[1]].any() for counts in rows.values())}
    cells = [
        [name, *(f"{counts[part].sum():.0f}/{counts[whole].sum():.0f}" for part, whole in shares.values())]
        for name, counts in rows.items()
    ]
    return Table([title, *shares], cells)
