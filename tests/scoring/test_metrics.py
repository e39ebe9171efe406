"""Understanding, the hook, subsets and significance."""

import random

import numpy as np
import pytest

from k2garb import K2garbError
from k2garb.scoring import Metric, Resampling, score


def label(name, intent, **slots):
    return {"id": name, "custom": {"intent": intent, "slots": slots}}


def accepted(name, confidence, intent, **slots):
    return {"id": name, "status": "accepted", "confidence": confidence, "intent": intent, "slots": slots}


def rejected(name, confidence, intent, **slots):
    candidate = {"intent": intent, "slots": slots}
    return {
        "id": name,
        "status": "rejected",
        "confidence": confidence,
        "intent": None,
        "candidate": candidate,
    }


LABELS = [
    label("right", "order", drink=" Flat  White", shots="2", extras=["milk", "sugar"]),
    label("extra", "order", drink="tea"),
    label("wrong", "order", drink="tea"),
    label("refused", "stop"),
    label("lost", "order", drink="tea"),
    label("aside", None),
    label("noise", None),
    {"id": "unlabelled"},
]
RESULTS = [
    accepted("right", 0.9, "order", drink="flat white", shots=2.0, extras=["sugar", "milk"]),
    accepted("extra", 0.8, "order", drink="tea", size="large"),
    accepted("wrong", 0.8, "stop"),
    rejected("refused", 0.4, "stop"),
    accepted("aside", 0.6, "order", drink="tea"),
    rejected("noise", 0.1, "stop"),
    accepted("unlabelled", 1.0, "stop"),
]


def test_understanding():
    figures = score(LABELS, RESULTS)["understanding"]
    expected = {
        "commands": 5,
        "off_topic": 2,
        "wrong_accepts": 2,
        "all_wrong_accepts": 3,
        "any_wrong_accept_rate": 3 / 7,
        "intent_accuracy": 2 / 5,
        "command_accuracy": 1 / 5,
        "lenient_accuracy": 2 / 5,
        "slot_precision": 5 / 7,
        "slot_recall": 5 / 7,
        "false_reject_rate": 2 / 5,
        "false_accept_rate": 1 / 2,
    }
    assert {name: figures[name] for name in expected} == expected


def test_the_curve_counts_rejected_results_candidates():
    curve = score(LABELS, RESULTS)["understanding"]["curve"]
    columns = ("threshold", "false_accept_rate", "false_reject_rate", "command_accuracy")
    assert [tuple(point[name] for name in columns) for point in curve] == [
        (0.9, 0.0, 0.8, 0.2),
        (0.8, 0.0, 0.4, 0.2),
        (0.6, 0.5, 0.4, 0.2),
        (0.4, 0.5, 0.2, 0.4),
        (0.1, 1.0, 0.2, 0.4),
    ]


def test_the_curve_leaves_out_what_no_threshold_would_accept():
    incomplete = rejected("lost", 0.3, "order")
    incomplete["candidate"]["missing"] = ["drink"]
    results = [accepted("wrong", 0.6, "stop"), rejected("noise", 0.9, "stop"), rejected("aside", 0, "stop"), incomplete]
    assert [point["threshold"] for point in score(LABELS, results)["understanding"]["curve"]] == [0.6]


def test_an_accept_that_cannot_be_checked_is_named():
    assert "1 accepted with no intent label to check: id 'unlabelled'" in str(score(LABELS, RESULTS))


@pytest.mark.parametrize(("given", "wrong"), [(["1", 2.0, 3], 0), ([3, 2, 1], 1), ([1, 2], 1)])
def test_a_code_must_be_in_order(given, wrong):
    report = score([label("a", "dial", digit=[1, 2, 3])], [accepted("a", 1, "dial", digit=given)])
    assert report["understanding"]["all_wrong_accepts"] == wrong


def test_an_accept_after_a_rejection_in_the_same_cut_counts():
    parts = [{"start": 0, "custom": rejected("", 0.1, "go")}, {"start": 1, "custom": accepted("", 0.9, "stop")}]
    assert score([label("a", None)], [{"id": "a", "supervisions": parts}])["understanding"]["false_accepts"] == 1


def test_a_rejected_results_words_count_and_its_command_does_not():
    report = score([label("a", "stop") | {"text": "stop"}], [rejected("a", 0.3, "stop") | {"text": "stop"}])
    assert (report["nist"]["wer"], report["understanding"]["command_accuracy"]) == (0, 0)


def test_a_second_command_must_be_labelled_too():
    commands = [{"intent": "stop", "slots": {}}, {"intent": "go", "slots": {"zip": "01"}}]
    results = [accepted("a", 1, "stop") | {"commands": commands}]

    def accuracy(second):
        parts = [{"start": 0, "custom": {"intent": "stop"}}, {"start": 1, "custom": second}]
        return score([{"id": "a", "supervisions": parts}], results)["understanding"]["command_accuracy"]

    assert [accuracy(commands[1]), accuracy({}), accuracy({"intent": "go", "slots": {"zip": 1}})] == [1, 0, 0]


class Politeness(Metric):
    name = "politeness"

    def count(self, utterance):
        if "please" not in utterance.reference:
            return {}
        return {"said": 1, "kept": 1} if "please" in utterance.hypothesis else {"said": 1}

    def rates(self, totals):
        return {"recall": totals["kept"] / totals["said"]}


def test_a_researchers_metric_gets_subsets_intervals_and_a_test():
    refs = [{"id": str(n), "text": "tea please" if n < 4 else "tea", "speaker": f"s{n // 4}"} for n in range(6)]
    hyps = {str(n): "tea please" if n else "tea" for n in range(6)}
    baseline = dict.fromkeys(hyps, "tea")
    report = score(refs, hyps, metrics=[Politeness()], by=["speaker"], intervals=True, baseline=baseline)
    assert report["politeness"]["recall"] == report["politeness"]["paired"]["recall"]["difference"] == 0.75
    assert report["politeness"]["intervals"]["recall"][1] == 1
    assert report["subsets"]["speaker"]["s1"]["politeness"]["recall"] is None
    assert "politeness" in str(report)


def test_subsets_add_up():
    refs = [{"id": str(n), "text": "a b", "custom": {"state": ["ask", "confirm", None][n % 3]}} for n in range(9)]
    hyps = [{"id": str(n), "text": "a" if n % 3 else "a b", "in_grammar": n < 2} for n in range(9)]
    report = score(refs, hyps, by={"state": "custom.state", "known": "in_grammar", "odd": lambda u: u.index % 2})
    states = report["subsets"]["state"]
    assert {state: part["nist"]["wer"] for state, part in states.items()} == {
        "ask": 0,
        "confirm": 0.5,
        "(none)": 0.5,
    }
    assert report["subsets"]["known"]["true"]["utterances"] == 2
    assert sum(part["garb"]["errors"] for part in report["subsets"]["odd"].values()) == report["garb"]["errors"]
    with pytest.raises(K2garbError, match=r"No utterance has the field 'mood'\. Choose one of: .*state"):
        score(refs, hyps, by=["mood"])


def system(rng, refs, error):
    return {name: [word if rng.random() > error else "x" for word in words] for name, words in refs.items()}


def test_intervals_agree_with_resampling_the_utterances():
    rng = random.Random(0)
    refs = {n: ["a"] * rng.randint(1, 9) for n in range(300)}
    hyps = system(rng, refs, 0.2)
    errors, words = np.array([(hyps[n].count("x"), len(refs[n])) for n in refs]).T
    draws = np.random.default_rng(1).integers(300, size=(4000, 300))
    expected = np.quantile(errors[draws].sum(axis=1) / words[draws].sum(axis=1), [0.025, 0.975])
    found = score(refs, hyps, intervals=True, resampling=Resampling(4000))["nist"]["intervals"]["wer"]
    assert found == pytest.approx(expected, abs=0.002)


def test_resampling_speakers_widens_the_interval_when_errors_go_by_speaker():
    refs = [{"id": str(n), "text": "a", "speaker": str(n // 50)} for n in range(400)]
    hyps = {str(n): "a" if n < 200 else "b" for n in range(400)}
    narrow, wide = (
        np.ptp(score(refs, hyps, intervals=True, resampling=Resampling(by=by))["nist"]["intervals"]["wer"])
        for by in (None, "speaker")
    )
    assert narrow < 0.12 < 0.5 < wide


def test_the_paired_test_is_the_sign_test_on_single_words():
    refs = dict.fromkeys(range(100), "a")
    ours, theirs = ({n: "b" if n in wrong else "a" for n in refs} for wrong in ([0, *range(50, 60)], range(52, 67)))
    # We alone are wrong 3 times and the baseline alone 7 times.
    test = score(refs, ours, baseline=theirs, resampling=Resampling(20_000))["nist"]["paired"]["wer"]
    assert test["p_value"] == pytest.approx(2 * (1 + 10 + 45 + 120) / 1024, abs=0.015)
    assert (test["baseline"], test["difference"]) == pytest.approx((0.15, -0.04))
    assert test["interval"][0] < -0.04 < 0 < test["interval"][1]
    assert score(refs, ours, baseline=ours)["nist"]["paired"]["wer"]["p_value"] == 1


def test_the_paired_test_finds_a_real_difference_and_seldom_a_false_one():
    rng = random.Random(0)
    refs = {n: ["a"] * rng.randint(1, 9) for n in range(100)}

    def p_value(error):
        report = score(refs, system(rng, refs, 0.2), baseline=system(rng, refs, error), only=["nist"])
        return report["nist"]["paired"]["wer"]["p_value"]

    assert p_value(0.4) < 0.01
    assert sum(p_value(0.2) < 0.05 for _ in range(40)) <= 5


def test_a_prepared_corpus_has_shielded_slots_and_off_topic_turns():
    refs = [
        {"id": "a", "text": "wide", "custom": {"intent": "size", "slots": [{"width": 2}]}},
        {"id": "b", "text": "hello", "custom": {"off_topic": True}},
    ]
    results = [{"id": name, "text": "wide", "intent": "size", "slots": {"width": 2}} for name in "ab"]
    found = score(refs, results)["understanding"]
    assert (found["command_accuracy"], found["off_topic"], found["false_accepts"]) == (1, 1, 1)
