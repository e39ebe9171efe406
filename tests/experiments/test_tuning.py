import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from k2garb import Language, Recognizer, Settings, load_grammar
from k2garb.acoustic import AcousticModel
from k2garb.cli.main import main
from k2garb.decoding.decoder import Decoder
from k2garb.experiments.calibration import Calibration, recalibrated
from k2garb.experiments.trials import DecodingTrials
from k2garb.inputs.inputs import as_input
from k2garb.scoring.readers import load
from tests.builders import character_model, log_softmax, speak

CAFE = Path(__file__).parents[2] / "egs/demo/cafe.jsgf"
MODEL = character_model()


def mumbled(meant, heard):
    """The log-probs of a faint last word, which the model spells as ``heard`` by a hair."""
    scores = log_softmax(np.logaddexp(speak(MODEL, heard), speak(MODEL, meant) - 0.2))
    rows = np.flatnonzero(scores.argmax(1) != MODEL.tokens.blank)[-len(meant.split()[-1]) - 1 :]
    scores[rows, MODEL.tokens.blank] = -3
    return log_softmax(scores)


@pytest.fixture
def tune(tmp_path):
    """Run ``k2garb tune`` on ``(log-probs, label)`` pairs, and return its outcome and the stored language."""
    (tmp_path / "tokens.txt").write_text("\n".join(MODEL.tokens.symbols))

    def run(examples, *options, **settings):
        language = Language.from_grammar(load_grammar(CAFE))
        replace(language, settings=Settings(**settings)).save(tmp_path / "lang")
        np.savez(tmp_path / "a.npz", **{str(n): scores for n, (scores, _) in enumerate(examples)})
        labels = (json.dumps({"id": str(n), **label}) for n, (_, label) in enumerate(examples) if label)
        (tmp_path / "labels.jsonl").write_text("\n".join(labels))
        files = [tmp_path / "lang", tmp_path / "a.npz", "--labels", tmp_path / "labels.jsonl"]
        model = ["--tokens", tmp_path / "tokens.txt", "--frame-shift", "0.02"]
        done = CliRunner().invoke(main, ["tune", *map(str, files + model), *options], catch_exceptions=False)
        return done, Language.load(tmp_path / "lang")

    return run


TEA = speak(MODEL, "a tea"), {"intent": "order", "slots": {"drink": "tea"}}
LATTE = {"intent": "order", "slots": {"drink": "latte"}}
FAINT = mumbled("a latte", "a lotte"), LATTE
NOISY = speak(MODEL, "a latte", margin=3.0)
DEAF = {"blank_penalty": -7.0}
"""Settings that favour blanks so much that the faint word is missed."""


def between_noisy_and_clear():
    noisy, clear = (result.confidence for result in Recognizer.from_grammar(CAFE, MODEL).recognize([NOISY, TEA[0]]))
    assert 0.1 < noisy < clear
    return (noisy + clear) / 2


def test_weights_that_help_are_stored_for_that_model_alone_and_yield_to_the_callers(tune):
    done, language = tune([FAINT] * 20, **DEAF)
    assert done.exit_code == 0 and "| untuned                |  0/20 |" in done.stdout
    assert Recognizer(language, MODEL).recognize(FAINT[0]).slots == LATTE["slots"]
    assert Recognizer(language, AcousticModel(MODEL.tokens, 0.02, "another")).recognize(FAINT[0]).slots == {}
    assert Recognizer(language, MODEL, blank_penalty=9).settings.blank_penalty == 9


def test_the_threshold_rises_to_meet_the_false_accept_rate(tune):
    assert Recognizer.from_grammar(CAFE, MODEL, threshold=0.1).recognize(NOISY).status == "accepted"
    done, language = tune([TEA] * 20 + [(NOISY, {"intent": None})] * 4, threshold=0.1)
    results = Recognizer(language, MODEL).recognize([TEA[0], NOISY])
    assert [result.status for result in results] == ["accepted", "rejected"]
    assert "| threshold |" in done.stdout and "4 off-topic recordings cannot show" in done.stdout


@pytest.mark.parametrize(("doubtful", "changed"), [(1, False), (10, True)])
def test_the_threshold_falls_only_if_that_wins_in_cross_validation(tune, doubtful, changed):
    examples = [TEA] * 20 + [(NOISY, LATTE)] * doubtful + [(speak(MODEL, "what"), {"intent": None})] * 6
    _, language = tune(examples, "--false-accepts", "0.5", threshold=between_noisy_and_clear())
    assert bool(language.tuned[""]) == changed


def test_nothing_changes_without_a_gain(tune):
    done, language = tune([TEA] * 20)
    assert language.tuned == {"": {}} and "Nothing did better" in done.stdout


def test_a_gain_on_one_recording_is_not_believed(tune):
    assert tune([TEA] * 20 + [FAINT], **DEAF)[1].tuned == {"": {}}


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([FAINT] * 19, [], "Only 19 recordings"),
        ([FAINT] * 20 + [(TEA[0], None)], [], "No label for the id '20'"),
        ([FAINT] * 20 + [(TEA[0] * np.nan, TEA[1])], [], "20: The posteriors hold NaN"),
        ([FAINT] * 20, ["--dry-run"], "Chosen: "),
    ],
)
def test_the_language_is_left_alone(tune, examples, options, message):
    done, language = tune(examples, *options, **DEAF)
    assert message in done.output and done.exit_code == (not options) and language.tuned == {}


def guesses(truth, count=600):
    chance = np.random.default_rng(0)
    confidences = 1 / (1 + np.exp(-chance.normal(2, 2, count)))
    return confidences, chance.random(count) < truth(confidences), np.arange(count) % 5


def test_recalibration_finds_the_true_scale_and_shift():
    found = recalibrated(Calibration(), *guesses(Calibration(0.5, -1), 3000))
    assert found == pytest.approx((0.5, -1), abs=0.12)


def test_true_confidences_and_too_few_errors_are_left_alone():
    assert recalibrated(Calibration(), *guesses(Calibration())) == Calibration()
    assert recalibrated(Calibration(), *guesses(Calibration(0.1, 6))) == Calibration()


def test_confidences_that_are_too_high_are_lowered_and_stored(tune):
    mislabelled = TEA[0], LATTE
    _, language = tune([TEA, TEA, TEA, mislabelled] * 10)
    result = Recognizer(language, MODEL).recognize(TEA[0])
    assert result.status == "accepted" and result.confidence == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize(("speakers", "changed"), [(1, False), (5, True)])
def test_a_gain_must_carry_over_to_other_speakers(tune, speakers, changed):
    clear = [(TEA[0], {**TEA[1], "speaker": f"clear{n}"}) for n in range(10)]
    faint = [(FAINT[0], {**FAINT[1], "speaker": f"faint{n % speakers}"}) for n in range(10)]
    assert bool(tune(clear + faint, **DEAF)[1].tuned[""]) == changed


def test_a_threshold_is_tried_without_compiling_a_graph(monkeypatch):
    compiled, compile = [], Decoder.__init__
    monkeypatch.setattr(Decoder, "__init__", lambda *args, **kw: compiled.append(1) or compile(*args, **kw))
    labels = load([{"id": str(n), **TEA[1]} for n in range(20)], "ref")
    inputs = [as_input(TEA[0], n, None, str(n)) for n in range(20)]
    trials = DecodingTrials(Language.from_grammar(load_grammar(CAFE)), MODEL, inputs, labels)
    right = [trials.outcomes(Settings(threshold=level))["right_commands"].sum() for level in (0.1, 0.5)]
    assert (right, len(compiled)) == ([20, 20], 1)
