"""The sentences with a meaning, against matching every sentence of the grammar."""

from pathlib import Path

import numpy as np
import pytest

from k2garb import Grammar, K2garbError
from k2garb.fsa import count_paths, optimize, sample, states_after
from k2garb.fsa.operations import phrases_of
from k2garb.grammar import load_grammar
from k2garb.training.sentences import SentenceFinder

JSGF = "#JSGF V1.0; grammar g; "
ABNF = "#ABNF 1.0;\nlanguage en; root $main; tag-format <semantics/1.0>; "
GRAMMARS = [
    JSGF + "public <a> = [please] (get | make) <x> [<y>] | <y> <x>; <x> = (tea | hot milk) {drink}; "
    "<y> = (small | 12 ounce) {size}; public <b> = stop [it];",
    JSGF + "public <a> = add <x> [and <x>] [<y>]; <x> = (tea | milk) {item}; <y> = (to (ann | bo) {name}) {to};",
    ABNF + '$main = [please] turn $s {out.on = rules.s} | quit {out.intent = "quit"}; '
    "$s = (on | up) {out = true} | off {out = false};",
    ABNF + "$main = wait $n minutes {out.seconds = rules.n * 60}; $n = one {out = 1} | (two | a couple) {out = 2};",
    "language: en\nintents:\n  Light:\n    data:\n      - sentences: ['[please] dim [the] {name} to {level}']\n"
    "        slots: {domain: light}\nlists:\n  level: {range: {from: 0, to: 30}}\n"
    "  name: {values: [{in: (lamp|light), out: lamp}, fan]}\n",
]


def sentences(fsa):
    return {" ".join(phrase) for phrase in phrases_of(fsa, 10**6)}


@pytest.mark.parametrize("text", GRAMMARS)
def test_every_meaning_has_just_its_sentences(text):
    grammar, meanings = Grammar.from_text(text), {}
    for sentence in sentences(grammar.to_fsa()):
        match = grammar.match(sentence.split())
        meanings.setdefault(repr((match.intent, sorted(match.slots.items()))), (match, set()))[1].add(sentence)
    find = SentenceFinder(grammar)
    assert len(meanings) > 1
    for match, expected in meanings.values():
        assert sentences(find(match.intent, match.slots)) == expected


def test_carrier_phrases_do_not_multiply():
    grammar = Grammar.from_text(JSGF + "public <a> = " + "(x | y | z) " * 30 + "(tea | milk) {drink} thanks*;")
    fsa = optimize(SentenceFinder(grammar)("a", {"drink": "Tea"}))
    assert fsa.num_states == 32
    assert all(grammar.match(words).slots == {"drink": "tea"} for words in sample(fsa, 5))


def test_numbers_and_wildcards_take_their_words_from_the_value():
    grammar = Grammar.from_text(JSGF + "public <a> = note <GARBAGE> {text} for <builtin.number> {n} [days <GARBAGE>];")
    found = sentences(SentenceFinder(grammar)("a", {"text": "buy milk", "n": "21"}))
    assert found == {f"note buy milk for twenty one{end}" for end in ("", " days", " days GARB")}


def test_a_coffee_order():
    find = SentenceFinder(load_grammar(Path(__file__).parents[2] / "egs/coffee/coffee.jsgf"))
    order = {"coffeeDrink": "iced coffee", "size": "medium", "roast": "medium roast", "milkAmount": "a bit of cream"}
    assert count_paths(optimize(find("orderDrink", order))) == 9 * 2 * 2
    for intent, slots in (("other", order), ("orderDrink", {}), ("orderDrink", {**order, "colour": "red"})):
        with pytest.raises(K2garbError, match="No sentence"):
            find(intent, slots)


SHOP = JSGF + (
    "public <timer> = wait <builtin.duration> {seconds}; public <wake> = wake <builtin.time> {time} [now {when}];"
    "public <add> = add <item> {item} (and <item> {item})*; <item> = ham | green_tea;"
)


def accepts(fsa, sentence):
    return np.isfinite(fsa.final[states_after(fsa, sentence.split())]).any()


def test_a_computed_value_stands_for_its_whole_rule():
    find = SentenceFinder(Grammar.from_text(SHOP))
    timer, wake = find("timer", {"seconds": 5400}), find("wake", {"time": {"hour": 19, "minute": 30, "period": "pm"}})
    assert all(accepts(timer, f"wait {said}") for said in ("ninety minutes", "one hour and thirty minutes"))
    assert accepts(wake, "wake half past seven in the evening")
    assert not accepts(wake, "wake seven thirty p m now")
    assert sentences(find("timer", {"seconds": "5 minutes"})) == {"wait five minutes"}
    for value in ("soon", {"hour": 1}):
        with pytest.raises(K2garbError, match="No sentence"):
            find("timer", {"seconds": value})


def test_labels_as_people_write_them():
    find = SentenceFinder(Grammar.from_text(SHOP))
    assert sentences(find("add", {"item": ["ham"], "when": None})) == {"add ham"}
    assert sentences(find("add", {"item": ["green tea", "ham"]})) == {"add green tea and ham"}


@pytest.mark.parametrize("rule", ["(ham | egg) {item} [and <items>]", "[<items> and] (ham | egg) {item}"])
def test_a_recursive_rule_fills_a_list(rule):
    find = SentenceFinder(Grammar.from_text(JSGF + f"public <add> = add <items>; <items> = {rule};"))
    assert sentences(find("add", {"item": ["egg", "ham", "egg"]})) == {"add egg and ham and egg"}
