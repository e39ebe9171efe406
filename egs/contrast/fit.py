"""Fit the verifier's weights on the ``fit`` trials, and write them into the package.

Only whole commands have labels. A command's probability is the product of its factors', so their networks are fitted
together, by the likelihood of those labels. Each domain is also held out in turn, and those figures are printed.
"""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple, get_args

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from trials import EGS, MODELS, Trial, grammar_of, trials

from k2garb import Recognizer, decoding
from k2garb.acoustic import AcousticModel, load_model
from k2garb.decoding.proposals import path_commands
from k2garb.decoding.text import parse_text
from k2garb.decoding.turn import TurnContext
from k2garb.decoding.verification import verify
from k2garb.decoding.verifier import WEIGHTS_FILE, Features
from k2garb.inputs.log_probs import read

KINDS = get_args(Features)
HIDDEN = {"DifferenceFeatures": 6}  # The other networks are logistic regressions.
DECAY = 0.3
FOLDS = 5


class Example(NamedTuple):
    trial: Trial
    factors: list[Features]
    is_right: bool


def examples(own: list[Trial], model: AcousticModel) -> Iterator[Example]:
    """Yield each command that the search finds, as if it were the only one of its turn.

    Left out are the sentences that are refused as typed text too: no acoustic evidence should let those pass.
    """
    for grammar, group in groupby(sorted(own, key=lambda trial: trial.grammar), lambda trial: trial.grammar):
        recognizer = Recognizer.from_grammar(grammar_of(grammar), model, threads=1)
        language, settings, decoder = recognizer.language, recognizer.settings, recognizer.in_context().decoder()
        for trial in group:
            if trial.kind == "repair" or (
                trial.kind == "harmless" and not parse_text(language, trial.said, settings).commands
            ):
                continue
            (hypothesis,), *_ = decoder.hypotheses([read(trial.cut, model).log_probs], settings)
            turn = TurnContext(hypothesis, language, settings)
            for command in path_commands(turn)[0] if hypothesis.greedy else ():
                factors = [factor.features for factor in verify([command], turn)[0].factors]
                if None not in factors and not command.certainty.missing:
                    yield Example(trial, factors, [(command.intent, command.match.slots)] == trial.meaning)


class Model:
    """The networks' weights as one vector, with the loss and its gradient."""

    def __init__(self) -> None:
        self.shapes = {}
        for kind in KINDS:
            sizes = [len(kind._fields), *filter(None, [HIDDEN.get(kind.__name__)]), 1]
            self.shapes[kind] = [(outputs, inputs + 1) for inputs, outputs in pairwise(sizes)]
        self.size = sum(rows * columns for shapes in self.shapes.values() for rows, columns in shapes)

    def layers(self, vector: np.ndarray) -> dict[type, list[np.ndarray]]:
        """Return views of the vector. A layer's last column is its bias."""
        layers, start = {}, 0
        for kind, shapes in self.shapes.items():
            for rows, columns in shapes:
                layers.setdefault(kind, []).append(vector[start : start + rows * columns].reshape(rows, columns))
                start += rows * columns
        return layers

    def log_probs(self, vector: np.ndarray, data: dict, count: int) -> tuple[np.ndarray, dict]:
        """Return each example's log-prob of being right, and each layer's inputs followed by the logits."""
        total, activations = np.zeros(count), {}
        for kind, layers in self.layers(vector).items():
            owner, values = data[kind]
            activations[kind] = [values]
            for layer in layers:
                values = values @ layer[:, :-1].T + layer[:, -1]
                activations[kind].append(values := values if layer is layers[-1] else np.tanh(values))
            total += np.bincount(owner, log_expit(values[:, 0]), count)
        return np.minimum(total, -1e-9), activations

    def loss(self, vector: np.ndarray, data: dict, right: np.ndarray) -> tuple[float, np.ndarray]:
        log_prob, activations = self.log_probs(vector, data, len(right))
        loss = -np.where(right, log_prob, np.log(-np.expm1(log_prob))).sum()
        slope = np.where(right, -1.0, np.exp(log_prob) / -np.expm1(log_prob))
        gradient = np.zeros_like(vector)
        for (kind, layers), gradients in zip(self.layers(vector).items(), self.layers(gradient).values(), strict=True):
            *inputs, logits = activations[kind]
            delta = slope[data[kind][0], None] * expit(-logits)
            for layer, own, values in zip(layers[::-1], gradients[::-1], inputs[::-1], strict=True):
                own[:, :-1], own[:, -1] = delta.T @ values + DECAY * layer[:, :-1], delta.sum(0)
                loss += DECAY / 2 * np.square(layer[:, :-1]).sum()
                delta = delta @ layer[:, :-1] * (1 - values**2)
        return loss, gradient

    def fit(self, found: list[Example]) -> np.ndarray:
        start = np.random.default_rng(0).normal(0, 0.1, self.size)
        for layers in self.layers(start).values():
            layers[-1][:, -1] = 4
        arguments = as_arrays(found), np.array([example.is_right for example in found])
        return minimize(self.loss, start, arguments, "L-BFGS-B", jac=True, options={"maxiter": 400}).x

    def to_json(self, vector: np.ndarray) -> dict:
        return {
            kind.__name__: {
                "features": kind._fields,
                "layers": [[layer[:, :-1].round(3).tolist(), layer[:, -1].round(3).tolist()] for layer in layers],
            }
            for kind, layers in self.layers(vector).items()
        }


def as_arrays(found: list[Example]) -> dict[type, tuple[np.ndarray, np.ndarray]]:
    """Return, for each kind of factor, the example that each row belongs to, and the rows of features."""
    data = {}
    for kind in KINDS:
        rows = [(index, *each) for index, example in enumerate(found) for each in example.factors if type(each) is kind]
        table = np.array(rows, float).reshape(-1, 1 + len(kind._fields))
        data[kind] = table[:, 0].astype(int), table[:, 1:]
    return data


def cross_validate(model: Model, found: list[Example]) -> np.ndarray:
    """Print how the examples fare under weights that were fitted without their domain."""
    domains = [name for name, _ in Counter(example.trial.domain for example in found).most_common()]
    fold = np.array([domains.index(example.trial.domain) % FOLDS for example in found])
    probability, right = np.zeros(len(found)), np.array([example.is_right for example in found])
    for held in range(FOLDS):
        training, test = ([e for e, own in zip(found, fold, strict=True) if (own == held) == side] for side in (0, 1))
        probability[fold == held] = np.exp(model.log_probs(model.fit(training), as_arrays(test), len(test))[0])
    sets = np.array([example.trial.set for example in found])
    for name in sorted(set(sets)):
        good, bad = (probability[(sets == name) & (right == side)] >= 0.5 for side in (True, False))
        print(f"  {name:26} accepted: right {good.sum():4}/{len(good):<4} wrong {bad.sum():3}/{len(bad)}")
    print(f"  held-out log-loss {-np.log(np.where(right, probability, 1 - probability).clip(1e-4)).sum():.1f}")
    return probability


@click.command()
@click.option("--work", type=Path, default=Path(__file__).parent)
@click.option("--coffee-work", type=Path, default=EGS / "coffee", help="The coffee recipe's, after its stage 2.")
def main(work: Path, coffee_work: Path) -> None:
    weights, model = {}, Model()
    for name, source in MODELS.items():
        acoustic = load_model(source)
        found = list(examples(trials(work, coffee_work, name, "fit"), acoustic))
        print(f"{name}: {len(found)} commands")
        cross_validate(model, found)
        weights["subwords" if acoustic.tokens.subword else "letters"] = model.to_json(model.fit(found))
    (Path(decoding.__file__).parent / WEIGHTS_FILE).write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
