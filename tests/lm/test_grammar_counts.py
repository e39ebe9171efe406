import numpy as np
import pytest

from k2garb.errors import K2garbError
from k2garb.fsa import sample
from k2garb.fsa.operations import phrases_of
from k2garb.lm.counts import Counts
from k2garb.lm.sentences import Sentences
from k2garb.lm.training import expected
from k2garb.lm.training.expected import expected_counts
from k2garb.lm.training.from_grammar import fsa_with_boundaries, list_classes
from k2garb.lm.training.garbage import interleaved_fsa, interleaved_text, ratio_for
from k2garb.lm.training.merging import Merging, count_events
from tests.lm.reference import count, jsgf

FINITE = [
    "public <s> = [please] (/3/ go | /1/ go go) (left | right [again]);",
    "public <s> = [a] [a] [b];",
    "public <s> = a (b | <VOID> c) | d <GARBAGE> e;",
]
LOOPS = "public <s> = [well] <cmd> (and <cmd>)*; <cmd> = go (left | right)+ | /* back */ stop [<cmd>];"


def enumerated(fsa, order, change=lambda text: text):
    phrases = phrases_of(fsa, 10_000)
    weights = np.array(list(phrases.values())) / sum(phrases.values())
    return dict(count(change(Sentences.of(phrases)).to_lists(), order, weights.tolist()))


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("rules", FINITE)
def test_exact_counts_equal_those_of_all_sentences(rules, order):
    fsa = jsgf(rules).to_fsa()
    assert expected_counts(fsa, order).to_dict() == pytest.approx(enumerated(fsa, order), rel=1e-5)


@pytest.mark.parametrize("again", [0.5, 0.999])
def test_a_loop_has_its_geometric_count(again):
    fsa = jsgf(f"public <s> = a (/{again}/ <s> | /{1 - again}/ <NULL>);").to_fsa()
    assert expected_counts(fsa, 3).to_dict()["a", "a"] == pytest.approx(again / (1 - again), rel=1e-3)


def test_sampling_converges_to_the_exact_counts():
    fsa = jsgf(LOOPS).to_fsa()
    exact = expected_counts(fsa, 3)

    def distance(size):
        difference = exact + Counts.of_text(Sentences.of(sample(fsa, size, max_words=200)), 3) * (-1 / size)
        return np.abs(difference.values).sum() / exact.values.sum()

    assert distance(300) > 4 * distance(30_000) < 0.05


def test_too_many_ngrams_are_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr(expected, "MAX_STEPS", 20)
    with pytest.raises(K2garbError, match="--class-rule"):
        expected_counts(jsgf("public <s> = <w> <w> <w>; <w> = a | b | c | d;").to_fsa(), 3)


def test_garbage_is_interleaved_as_in_the_paper():
    text = Sentences.of(["a b b c", "to <x> GARB <x> by bus"])
    assert [" ".join(words) for words in interleaved_text(text).to_lists()] == [
        "GARB a GARB b GARB b GARB c GARB",
        "GARB to GARB <x> GARB <x> GARB by GARB bus GARB",
    ]
    assert [" ".join(words) for words in interleaved_text(text, {"<x>"}).to_lists()] == [
        "GARB a b b c GARB",
        "GARB to GARB <x> GARB <x> GARB by bus GARB",
    ]


@pytest.mark.parametrize("phrases", [None, {"go", "b", "d"}])
@pytest.mark.parametrize("rules", FINITE)
def test_an_interleaved_grammar_counts_as_its_interleaved_sentences(rules, phrases):
    fsa = jsgf(rules).to_fsa()
    wanted = enumerated(fsa, 3, lambda text: interleaved_text(text, phrases))
    assert expected_counts(interleaved_fsa(fsa, phrases), 3).to_dict() == pytest.approx(wanted, rel=1e-5)


def test_a_grammars_phrases_are_its_rules_and_slots():
    grammar = jsgf("public <s> = <ask> <ask> a (very big) {size} tea now; <ask> = i want;")
    (sentence,) = phrases_of(interleaved_fsa(fsa_with_boundaries(grammar, []), ()), 1000)
    assert " ".join(sentence) == "GARB i want GARB i want GARB a GARB very big GARB tea now GARB"
    assert fsa_with_boundaries(jsgf(LOOPS), []).num_arcs


def test_a_garbage_probability_of_one_in_twenty_needs_eighteen_to_one():
    fsa = jsgf(LOOPS).to_fsa()
    plain, interleaved = expected_counts(fsa, 2), expected_counts(interleaved_fsa(fsa), 2)
    assert ratio_for(0.05, plain, interleaved) == pytest.approx(18, rel=1e-4)
    with pytest.raises(K2garbError, match=r"between 0 and 0\.5"):
        ratio_for(0.6, plain, interleaved)


def test_dialogos_merging_scales_usual_events_keeps_rare_ones_and_adds_unknown_ones_once():
    text = Counts.of_text(Sentences.of(["to rome", "to rome", "uh rome"]), 3)
    grammar = expected_counts(jsgf("public <s> = (to | from) rome;").to_fsa(), 3)
    assert count_events(text, grammar) == (6, 3, 3)
    merged = Merging("ngrams", 10)(text, grammar).to_dict()
    assert [merged["<s>", word, "rome"] for word in ("to", "uh", "from")] == [20, 1, 1]
    assert (merged["from", "rome"], merged["from",], merged["rome", "</s>"]) == (1, 1, 22)


def test_rules_that_fill_slots_become_classes_unless_they_can_be_empty():
    grammar = jsgf("public <s> = <hi> <a> {a} <b> <c> {c}; <hi> = hi | yo; <a> = x | y; <b> = (u | v) {b}; <c> = [w];")
    assert [each.name for each in list_classes(grammar)] == ["a", "b"]
