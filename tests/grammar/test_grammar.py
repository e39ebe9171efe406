import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from k2garb import K2garbError
from k2garb.errors import Place
from k2garb.fsa import sample
from k2garb.grammar import Grammar, SlotSpan
from k2garb.grammar.semantics import matcher
from tests.grammar.reference import sentences
from tests.grammar.writing import jsgf, refusal, slots

CAFE = """public <order> = [a] <size> {size} <drink> {drink} [with <extra> {extra} (and <extra> {extra})*];
public <stop> = stop;
<size> = small | large {size=L};
<drink> = tea | "Flat White";
<extra> = milk | sugar | brown sugar;"""


def test_intent_slots_and_spans():
    match = jsgf(CAFE).match(["a", "large", "flat", "white", "with", "milk", "and", "brown", "sugar"])
    assert match.intent == "order"
    assert match.slots == {"size": "L", "drink": "Flat White", "extra": ["milk", "brown sugar"]}
    assert match.spans[1] == SlotSpan("drink", "Flat White", 2, 4)
    assert jsgf(CAFE).match(["a", "tea"]) is None


def test_a_tag_on_an_optional_part_counts_only_when_it_is_said():
    grammar = jsgf("public <a> = [decaf] {decaf=yes} <b> {b=1} (big {size=L} | <NULL> {size=M}) tea; <b> = [x];")
    assert slots(grammar, "tea") == {"size": "M"}
    assert slots(grammar, "decaf x big tea") == {"decaf": "yes", "b": "1", "size": "L"}


def test_the_heavier_then_the_earlier_alternative_wins():
    assert slots(jsgf("public <a> = /1/ x {n=1} | /2/ (x+) {n=2} | /2/ x {n=3};"), "x") == {"n": "2"}


def test_a_wildcard_is_optional_unless_it_fills_a_slot():
    grammar = jsgf("public <a> = <GARBAGE> play <song> {song}; <song> = hits | <GARBAGE>;")
    assert sentences(grammar.to_fsa()).keys() == {
        "play hits",
        "play GARB",
        "GARB play hits",
        "GARB play GARB",
    }
    assert grammar.match(["play"]) is None
    assert grammar.match(["GARB", "play", "GARB"], ["um", None, "hey jude"]).slots == {"song": "hey jude"}
    assert jsgf(CAFE).match(["GARB", "stop"]) is None


def test_wildcards_take_as_few_plain_words_as_they_can():
    grammar = jsgf(
        "public <any> = play <GARBAGE> {song}; public <both> = play <GARBAGE> {song} by <GARBAGE> {who};"
        "public <stop> = stop;"
    )
    assert slots(grammar, "play let it be by the band") == {"song": "let it be", "who": "the band"}
    assert [match.intent for _, _, match in grammar.segment(["play", "GARB", "stop"])] == ["any", "stop"]


def test_segment_indexes_the_whole_turn():
    (_, _, first), (start, end, second) = jsgf(CAFE).segment(["stop", "small", "tea"])
    assert (first.intent, start, end, second.spans[1]) == ("stop", 1, 3, ("drink", "tea", 2, 3))
    assert jsgf(CAFE).segment([]) == []
    assert len(jsgf(CAFE).segment(["small", "tea"] * 5000)) == 5000


def test_long_recursion_keeps_slots_in_order():
    for rule in ("<a> and <x> {x} | <x> {x}", "<x> {x} and <a> | <x> {x}"):
        items = ["p", "q", "q"] * 700
        assert slots(jsgf(f"public <a> = {rule}; <x> = p | q;"), " and ".join(items)) == {"x": items}


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_a_list_leaves_other_intents_alone(count):
    grammar = jsgf(CAFE).with_lists({"drink": [f"blend {number}" for number in range(count)]})
    assert sentences(grammar.to_fsa(), 1) == pytest.approx({"stop": 0.5})
    assert bool(grammar.match_text("small blend 0")) == bool(count)


def test_lists_return_the_users_spelling_or_value():
    original = jsgf(CAFE)
    original.to_fsa()
    grammar = original.with_lists({"drink": ["  Café  7Up ", "", "--"], "extra": {"oat milk": 7}})
    assert slots(grammar, "small café seven up with oat milk") == {
        "size": "small",
        "drink": "Café 7Up",
        "extra": 7,
    }
    assert not grammar.match_text("small") and not grammar.match_text("small tea")
    assert original.match_text("small tea")
    with pytest.raises(K2garbError, match=r"no rule or list named 'drinks'.*closest are drink"):
        original.with_lists({"drinks": []})


def test_a_long_list_is_not_copied_for_each_way_into_it():
    starts = " | ".join(f"w{'a' * n} [x]" for n in range(1, 30))
    names = [f"n{first}{second}a" for first in "abcdefghijklmnopqrstuvwxyz" for second in "abcdefghijklmnopqrst"]
    fsa = jsgf(f"public <a> = ({starts}) <n>; <n> = <VOID>;").with_lists({"n": names}).to_fsa()
    assert fsa.num_arcs < 3 * len(names)
    assert sentences(fsa, 2)["wa naaa"] == pytest.approx(1 / 29 / 2 / len(names), rel=1e-4)


def test_union_keeps_rules_of_the_same_name_apart():
    grammar = Grammar.union([jsgf(CAFE), jsgf("public <order> = <size> {size} pizza; <size> = huge;")])
    assert slots(grammar, "huge pizza") == {"size": "huge"}
    assert not grammar.match_text("small pizza") and not grammar.match_text("huge tea")
    tiny = grammar.with_lists({"size": ["tiny"]})
    assert tiny.match_text("tiny pizza") and tiny.match_text("tiny tea")


def test_words_classes_and_rule_automata():
    grammar = jsgf(CAFE)
    assert grammar.words["flat"] == Place("<text>", 5, 17)
    assert "small <drink>" in sentences(grammar.to_fsa(classes=["drink"]), 2)
    assert sentences(grammar.rule_fsa("drink")) == pytest.approx({"tea": 0.5, "flat white": 0.5})


def test_slot_phrases_and_values():
    grammar = jsgf(CAFE + "public <note> = note <GARBAGE> {text};")
    assert sentences(grammar.slot_phrases("extra")).keys() == {"milk", "sugar", "brown sugar"}
    assert grammar.slot_phrases("colour").num_arcs == 0
    found = grammar.find_values(["no", "large", "GARB", "brown", "sugar"])
    assert found == [("size", "L", 1, 2), ("extra", "brown sugar", 3, 5), ("extra", "sugar", 4, 5)]


def test_a_miss_says_how_far_it_got():
    miss = jsgf(CAFE).match_text("A large Tea with lemon please")
    assert (miss.matched, miss.rest, miss.expected) == (
        "A large Tea with",
        "lemon please",
        ["brown", "milk", "sugar"],
    )
    assert jsgf(CAFE).match_text("stop it").could_end


def test_real_names_match_typed_and_spoken():
    names = {
        "PM2.5": "p m two point five",
        "kitchen_lamp": "kitchen lamp",
        "7 o'clock": "seven o'clock",
        "Café": "cafe",
        "R&B": "r and b",
        "TV": "tv",
        "Room 101": "room one oh one",
    }
    grammar = jsgf("public <a> = show <n> {n}; <n> = " + " | ".join(f'"{name}"' for name in names) + ";")
    for name, spoken in names.items():
        assert slots(grammar, f"Show {name}.") == slots(grammar, f"show {spoken}") == {"n": name}
    assert jsgf("public <a> = room one oh one;").match_text("room 101")


def test_capitals_mark_initialisms_only_in_mixed_text():
    assert sentences(jsgf("public <a> = turn on LED;").to_fsa(), 5).keys() == {"turn on led", "turn on l e d"}
    assert sentences(jsgf("public <a> = BUY HAM;").to_fsa(), 7).keys() == {"buy ham"}


def test_threads_agree_while_the_cache_is_being_emptied(monkeypatch):
    turns = sample(jsgf(CAFE).to_fsa(), 400)
    expected = list(map(jsgf(CAFE).match, turns))
    monkeypatch.setattr(matcher, "_MAX_CACHED", 40)
    grammar = pickle.loads(pickle.dumps(jsgf(CAFE)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(grammar.match, turns)) == expected


@pytest.mark.parametrize("data", [{}, {"version": 0}, {"version": 1, "rules": {"a": ["Bomb"]}}])
def test_a_damaged_stored_grammar_is_refused(data):
    with pytest.raises(K2garbError, match="Build it again"):
        Grammar.from_dict(data)


def test_the_locale_and_skip_words_are_those_declared():
    german = Grammar.from_text(
        'language: de-CH\nskip_words: [bitte, "Kannst du"]\nintents: {Stop: {data: [{sentences: [halt]}]}}'
    )
    htk = Grammar.from_text("( SENT-START stop SENT-END )")
    for grammar in (german, Grammar.from_dict(german.to_dict()), Grammar.union([htk, german]).with_roots(["Stop"])):
        assert (grammar.locale, grammar.skip_words) == ("de", (("bitte",), ("kannst", "du")))
    assert (htk.locale, htk.skip_words) == (None, ())
    assert Grammar.from_text("#JSGF V1.0 UTF-8 pt_BR; public <a> = sim;").locale == "pt"
    named = Grammar.from_text("#JSGF V1.0; grammar acme.oven; public <a> = stop;")
    assert (Grammar.from_dict(named.to_dict()).name, htk.name) == ("oven", None)


def test_a_grammar_stored_in_version_1_opens():
    rule = ["Rule", "Stop", ["Token", "halt", [0, 1, 1]], [0, 1, 1], "Stop", "de", False, "", ""]
    stored = {"version": 1, "roots": ["Stop"], "skip_words": ["bitte", "SIL"], "files": ["g"], "rules": {"Stop": rule}}
    grammar = Grammar.from_dict(stored)
    assert (grammar.locale, grammar.skip_words) == ("de", (("bitte",),))
    assert grammar.match_text("SIL bitte halt").intent == "Stop"


def test_nine_million_word_arcs_are_refused_before_they_are_made():
    names = " | ".join("".join(letters) for letters in product("aeiou", repeat=5))
    text = f"#JSGF V1.0; grammar g; public <a> = {'<b> ' * 50}; <b> = {'<c> ' * 60}; <c> = {names};"
    assert "more than 3,000,000 word arcs" in refusal(text).cause
