"""Fit the verifier's weights on the ``fit`` trials, and write them into the package.

Only whole commands have labels. A command's probability is the product of its factors', so their regressions are fitted
together, by the likelihood of those labels. Each domain is also held out in turn, and those figures are printed.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, get_args

import click
import numpy as np
from home_trials import home_trials
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from trials import EGS, MODELS, Trial, grammar_of, trials

from k2garb import Recognizer, Settings, decoding
from k2garb.acoustic import AcousticModel, load_model
from k2garb.decoding.proposals import path_commands
from k2garb.decoding.text import parse_text
from k2garb.decoding.turn import TurnContext
from k2garb.decoding.verification import verify
from k2garb.decoding.verifier import (
    WEIGHTS_FILE,
    CommandFeatures,
    DifferenceFeatures,
    Features,
    RivalFeatures,
    WordFeatures,
    ceiling,
)
from k2garb.graph.arcs import Role
from k2garb.inputs.log_probs import read

FAMILIES = {"parakeet": "subwords", "wav2vec2": "letters", "tdt": "transducers"}
KINDS = get_args(Features)
FOLDS = 5
DECAY, PRIOR_DECAY = 0.1, 20.0
# Of a set's examples. These are made by the hundred, and are far rarer in use.
WEIGHTS = {
    "near word": 0.15,
    "part of a word": 0.15,
    "missing word": 0.15,
    "extra word": 0.3,
    "noisy negatives": 0.3,
    "own sentence": 0.5,
    "one word": 1.0,
}
THINNING = {"transducers": 4}  # Their search is slow, so of those sets one trial in so many stands for all.
MAX_BIAS = 7.0  # Of a factor that every command has: the data are too few to show anything surer.

# These features can only count against a command. No accident of the data may turn their sign.
AGAINST = {
    WordFeatures: "doubt noise in_slot shortness",
    DifferenceFeatures: "ratio peak log_peak sound_edits sound_distance added_sounds more_syllables in_slot "
    "has_prefix has_suffix is_other_number",
    RivalFeatures: "posterior closeness noise",
    CommandFeatures: "shortness noise short_amid_talk short_in_noise",
}
NAMES = [(kind, name) for kind in KINDS for name in ("bias", *kind._fields)]


class Example(NamedTuple):
    trial: Trial
    factors: list[Features]
    is_right: bool
    weight: float


def search(own: list[Trial], model: AcousticModel) -> Iterator[tuple[Trial, TurnContext]]:
    for grammar, group in groupby(sorted(own, key=lambda trial: trial.grammar), lambda trial: trial.grammar):
        recognizer = Recognizer.from_grammar(grammar_of(grammar), model, threads=1)
        settings, decoder = recognizer.settings, recognizer.in_context().decoder()
        for trial in group:
            (hypothesis,), *_ = decoder.hypotheses([read(trial.cut, model).log_probs], settings)
            yield trial, TurnContext(hypothesis, recognizer.language, settings)


def is_acoustic(trial: Trial, turn: TurnContext) -> bool:
    """Whether the audio decides. Where typed text would go against the label, no acoustic evidence should mend that."""
    if trial.kind in ("harmless", "extra word"):
        return bool(parse_text(turn.language, trial.said, turn.settings).commands) == bool(trial.meaning)
    return trial.kind != "repair"


def thinned(own: list[Trial], every: int) -> list[Trial]:
    return [t for t in own if t.set not in WEIGHTS or zlib.crc32(f"{t.set} {t.cut.id}".encode()) % every == 0]


def examples(trial: Trial, turn: TurnContext, every: int = 1) -> Iterator[Example]:
    """Yield each command that the search finds, as if it were the only one of its turn."""
    for command in path_commands(turn)[0] if turn.greedy and is_acoustic(trial, turn) else ():
        factors = [factor.features for factor in verify([command], turn)[0].factors]
        if None not in factors and not command.certainty.missing:
            is_right = trial.is_meant([(command.intent, command.match.slots)])
            is_dictated = any(word.role == Role.WILDCARD for word in command.words)
            if is_right or not (is_dictated and trial.meaning):  # A wildcard's text is not verified.
                yield Example(trial, factors, is_right, WEIGHTS[trial.set] * every if trial.set in WEIGHTS else 1.0)


def home(data: Path, work: Path) -> list[Trial]:
    """Return the home recipe's tuning trials. They are the only ones in other languages than English."""
    own = (trial for trial in home_trials(data, work, "tune") if trial.kind != "another language")
    return [Trial("home", t.kind, f"home {t.locale}", t.grammar, t.cut, t.meaning, t.said) for t in own]


def as_arrays(found: list[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each factor's row, with a column for each of ``NAMES``, its example, and the log of its ceiling."""
    factors = [(index, features) for index, example in enumerate(found) for features in example.factors]
    rows = np.zeros((len(factors), len(NAMES)))
    for row, (_, features) in zip(rows, factors, strict=True):
        start = NAMES.index((type(features), "bias"))
        row[start : start + 1 + len(features)] = 1, *features
    return rows, np.array([index for index, _ in factors]), np.log([ceiling(features) for _, features in factors])


def log_probs(weights: np.ndarray, rows: np.ndarray, owners: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
    """Return each example's log-prob of being right."""
    return np.minimum(np.bincount(owners, ceilings + log_expit(rows @ weights)), -1e-9)


def fit(found: list[Example], prior: np.ndarray | None = None) -> np.ndarray:
    """The weights decay toward zero or, much more strongly, toward a prior."""
    (rows, owners, ceilings), right = as_arrays(found), np.array([example.is_right for example in found])
    share = np.array([example.weight for example in found])
    is_bias = np.array([name == "bias" for _, name in NAMES])

    centre, decay = (0.0, DECAY * ~is_bias) if prior is None else (prior, PRIOR_DECAY)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_prob, offset = log_probs(weights, rows, owners, ceilings), weights - centre
        total = -share @ np.where(right, log_prob, np.log(-np.expm1(log_prob))) + (decay * offset) @ offset / 2
        slope = share * np.where(right, -1.0, np.exp(log_prob) / -np.expm1(log_prob))
        return total, rows.T @ (slope[owners] * expit(-rows @ weights)) + decay * offset

    def highest(kind: type, name: str) -> float | None:
        is_capped = name == "bias" and kind is not DifferenceFeatures
        return 0.0 if name in AGAINST[kind].split() else MAX_BIAS if is_capped else None

    return minimize(loss, 4.0 * is_bias, jac=True, bounds=[(None, highest(*name)) for name in NAMES]).x


def to_json(weights: np.ndarray) -> dict[str, dict[str, float]]:
    regressions = {kind.__name__: {} for kind in KINDS}
    for (kind, name), weight in zip(NAMES, weights.round(2).tolist(), strict=True):
        regressions[kind.__name__][name] = weight or 0.0
    return regressions


def cross_validate(found: list[Example], prior: np.ndarray | None) -> np.ndarray:
    """Print how the examples fare under weights that were fitted without their domain."""
    domains = [name for name, _ in Counter(example.trial.domain for example in found).most_common()]
    fold = np.array([domains.index(example.trial.domain) % FOLDS for example in found])
    probability, right = np.zeros(len(found)), np.array([example.is_right for example in found])
    for held in range(FOLDS):
        training, test = ([e for e, own in zip(found, fold, strict=True) if (own == held) == side] for side in (0, 1))
        probability[fold == held] = np.exp(log_probs(fit(training, prior), *as_arrays(test)))
    sets = np.array([example.trial.set for example in found])
    for name in sorted(set(sets)):
        good, bad = (probability[(sets == name) & (right == side)] >= Settings().threshold for side in (True, False))
        print(f"  {name:26} accepted: right {good.sum():4}/{len(good):<4} wrong {bad.sum():3}/{len(bad)}")
    print(f"  held-out log-loss {-np.log(np.where(right, probability, 1 - probability).clip(1e-4)).sum():.1f}")
    return probability


@click.command()
@click.argument("home_data", type=Path)
@click.option("--work", type=Path, default=Path(__file__).parent)
@click.option("--coffee-work", type=Path, default=EGS / "coffee", help="The coffee recipe's, after its stage 2.")
@click.option("--home-work", type=Path, default=EGS / "home/exp", help="The home recipe's stored frames.")
def main(home_data: Path, work: Path, coffee_work: Path, home_work: Path) -> None:
    weights = {}
    for name, family in FAMILIES.items():
        own = trials(work, coffee_work, name, "fit") + (home(home_data, home_work) if family == "transducers" else [])
        every = THINNING.get(family, 1)
        turns = search(thinned(own, every), load_model(MODELS[name]))
        found = [example for trial, turn in turns for example in examples(trial, turn, every)]
        print(f"{name}: {len(found)} commands")
        prior = weights["subwords"] if family == "transducers" else None
        cross_validate(found, prior)
        weights[family] = fit(found, prior)
    stored = {family: to_json(own) for family, own in weights.items()}
    (Path(decoding.__file__).parent / WEIGHTS_FILE).write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    main()
