"""Choosing weights, a calibration and a threshold for one acoustic model, from a few labelled recordings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array
from k2garb.experiments.calibration import Calibration, recalibrated
from k2garb.experiments.trials import COLUMNS, DecodingTrials, Outcomes, loss
from k2garb.inputs.inputs import Input
from k2garb.language.language import Language
from k2garb.lm.training.tuner import descend, folds_by_speaker
from k2garb.scoring.readers import Source, load
from k2garb.scoring.tables import Table, as_markdown
from k2garb.settings import Settings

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
    """Choose settings, and keep only what the false-accept rate demands or what wins in cross-validation.

    :param labels: transcripts, intents with slots, or both. A null intent marks a recording as off-topic.
    :param false_accepts: the largest share of the off-topic recordings that may be accepted.
    """
    name = model.name or ""
    language = replace(language, tuned={other: changes for other, changes in language.tuned.items() if other != name})
    trials = DecodingTrials(language, model, inputs, load(labels, "ref"))
    own = language.settings_for(model.name, model.tokens.subword)
    search = _Search(trials, own, folds_by_speaker(trials.speakers), false_accepts)
    tried = {freedom: search.cross_validated(*freedom) for freedom in product((False, True), repeat=2)}
    freedom = min(tried, key=lambda each: round(loss(tried[each]).sum(), 6))
    chosen = search.choose(np.ones(len(search.folds), bool), *freedom)
    changes = {setting: value for setting, value in vars(chosen).items() if value != getattr(own, setting)}
    curve = {level: trials.outcomes(replace(chosen, threshold=level)) for level in THRESHOLDS if search.decides}
    tuned = replace(language, tuned={**language.tuned, name: changes})
    return Tuning(tuned, changes, trials.outcomes(own), tried[freedom], curve, search.notes(chosen))


@dataclass
class _Search:
    """Choices among settings, each made on some ``rows`` of the recordings.

    :param own: the language's settings for the model.
    """

    trials: DecodingTrials
    own: Settings
    folds: Array
    false_accepts: float

    @property
    def decides(self) -> bool:
        """Whether the labels say what to accept, and the language rejects anything."""
        untuned = self.trials.outcomes(self.own)
        return self.own.reject and bool(untuned["off_topic"].any() or untuned["commands"].any())

    def cross_validated(self, free_weights: bool, free_threshold: bool) -> Outcomes:
        """Return each recording's outcome under the settings that the other folds choose."""
        chosen = (self.choose(self.folds != fold, free_weights, free_threshold) for fold in range(self.folds.max() + 1))
        outcomes = list(map(self.trials.outcomes, chosen))
        return {name: np.choose(self.folds, [each[name] for each in outcomes]) for name in COLUMNS}

    def choose(self, rows: Array, free_weights: bool, free_threshold: bool) -> Settings:
        settings = self.own
        if free_weights:
            settings = descend(settings, CANDIDATES, lambda each: self._loss(each, rows), replace, _LEAST_GAIN)
        return self._threshold(self._calibrated(settings, rows), rows, free_threshold) if self.decides else settings

    def notes(self, chosen: Settings) -> list[str]:
        outcomes, notes = self.trials.outcomes(chosen), []
        off_topic = int(outcomes["off_topic"].sum())
        if self.decides and off_topic * self.false_accepts < 1:
            notes.append(
                f"{off_topic} off-topic recordings cannot show a false-accept rate of {100 * self.false_accepts:g}%, "
                "so the threshold was not made more lenient."
            )
        if self.decides and outcomes["false_accepts"].sum() > self.false_accepts * off_topic:
            notes.append("No threshold is within the false-accept rate. Check the off-topic recordings' labels.")
        return notes

    def _loss(self, settings: Settings, rows: Array) -> float:
        return round(float(loss(self.trials.outcomes(settings))[rows].sum()), 6)

    def _calibrated(self, settings: Settings, rows: Array) -> Settings:
        """Fit the confidences of all that could be accepted. If they rise, the threshold rises with them."""
        raw = self.trials.outcomes(replace(settings, threshold=0, confidence_scale=1, confidence_shift=0))
        guessed = rows & (raw["right_commands"] + raw["wrong_accepts"] + raw["false_accepts"] > 0)
        before = Calibration(settings.confidence_scale, settings.confidence_shift)
        after = recalibrated(
            before, raw["confidence"][guessed], raw["right_commands"][guessed] > 0, self.folds[guessed]
        )
        if after == before:
            return settings
        equivalent = math.ceil(1000 * after(before.inverse()(np.array(settings.threshold)))) / 1000
        threshold = max(settings.threshold, equivalent)
        return replace(settings, confidence_scale=after.scale, confidence_shift=after.shift, threshold=threshold)

    def _threshold(self, settings: Settings, rows: Array, free: bool) -> Settings:
        """Take the nearest threshold that is within the rate or, if it is ``free``, the nearest of their best."""
        allowed = self.false_accepts * self.trials.outcomes(settings)["off_topic"][rows].sum()
        levels = [level for level in THRESHOLDS if level > settings.threshold or allowed >= 1]
        levels.sort(key=lambda level: abs(level - settings.threshold))

        def rank(each: Settings) -> tuple[float, float]:
            excess = max(0, self.trials.outcomes(each)["false_accepts"][rows].sum() - allowed)
            return excess, self._loss(each, rows) if free else 0

        return min([settings, *(replace(settings, threshold=level) for level in levels)], key=rank)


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
