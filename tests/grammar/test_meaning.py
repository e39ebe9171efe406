import json
import random

import pytest

from k2garb.grammar import Grammar, builtin_grammar
from k2garb.grammar.builtin import builtin_names
from k2garb.grammar.tools.ambiguity import find_ambiguities
from k2garb.grammar.tools.count import count_sentences
from k2garb.text.numbers import cardinal, ordinal
from tests.grammar.reference import sentences
from tests.grammar.writing import abnf, jsgf, slots, xml

PARTS = """$n = one {out = 1} | two {out = 2}; $city = new york | $town; $town = greater $name; $name = bath;
$pair = $n {out.a = rules.n} $n {out.b = rules.n};"""


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("x {out.a = 'b'; out.c.d = true}", "x", {"a": "b", "c": {"d": True}}),
        ("x {out = new Object(); out['a'] = -1.5}", "x", {"a": -1.5}),
        ("x {!{ out = {a: 1, 'b': {}} }!}", "x", {"a": 1, "b": {}}),
        ("$n {out = rules.n * 10} $n {out += rules.latest()}", "two one", {"value": 21}),
        ("{out = ''} ($n {out += rules.n})<1->", "two one two", {"value": "212"}),
        ("$n {out.a = (rules.n + 1) * 0.1 + 'x' + 1}", "two", {"a": "0.3x1"}),
        ("$pair {out.sum = rules.pair.a + rules.pair.b}", "one two", {"sum": 3}),
        ("to $pair please", "to one two please", {"a": 1, "b": 2}),
        ("$city {out.to = rules.city}", "new york", {"to": "new york"}),
        (
            "$city {out.to = rules.city; out.said = meta.city.text}",
            "greater bath",
            {"to": "bath", "said": "greater bath"},
        ),
        ("go $n {out.said = meta.current().text}", "go one", {"said": "go one"}),
        ("[$n] x {out.n = rules.n; out.x = 1}", "x", {"x": 1}),
        ("$n {var k = $n; $.a = parseInt('4') + k // older style\n}", "one", {"a": 5}),
        ("x {out.a = 1} {launch(out)} {out.b = 1 / 0}", "x", {"a": 1}),
        ("$n $main {out = rules.n + 10 * rules.main} | $n {out = rules.n}", "one one two", {"value": 211}),
        ("$main $n {out = 10 * rules.main + rules.n} | $n {out = rules.n}", "one one two", {"value": 112}),
    ],
)
def test_scripts(rule, text, expected):
    assert slots(abnf(f"$main = {rule}; {PARTS}"), text) == expected


def test_the_last_literal_wins():
    grammar = abnf("$main = $a | no {N}; $a = yes {maybe} {out = Y};", "tag-format <semantics/1.0-literals>;")
    assert [slots(grammar, text) for text in ("no", "yes")] == [{"value": "N"}, {"value": "out = Y"}]


def test_a_script_may_name_the_intent_and_its_slots_know_their_words():
    grammar = abnf(
        "$main = fly {out.intent = 'book'} (first {out.class = 1}) from $city {out.from = rules.city} "
        f"to $city {{out.to = rules.latest()}}; {PARTS}"
    )
    match = grammar.match_text("fly first from new york to new york")
    assert match.intent == "book"
    assert [(span.name, span.start, span.end) for span in match.spans] == [
        ("class", 1, 2),
        ("from", 3, 5),
        ("to", 6, 8),
    ]
    assert grammar.find_values(["not", "first"]) == [("class", 1, 1, 2)]


@pytest.mark.parametrize("script", ["out = out + out + 'x'", "out = (out + 3) * out", "out.a = out; out.b = out"])
def test_a_script_in_a_loop_cannot_exhaust_memory(script):
    assert len(json.dumps(slots(abnf(f"$main = (x {{{script}}})<1->;"), "x " * 40))) < 500_000


@pytest.mark.parametrize(
    ("rule", "text", "value"),
    [
        ("number", "a hundred and five", 105),
        ("number", "minus three point oh five", -3.05),
        ("number", "2,000,017", 2_000_017),
        ("number", "fifteen hundred and two", 1502),
        ("number", "two and a half", 2.5),
        ("ordinal", "one hundred and twenty third", 123),
        ("ordinal", "21st", 21),
        ("digits", "oh double seven four", "0774"),
        ("digits.4..4", "2 0 0 1", "2001"),
        ("percent", "15%", 15),
        ("yes_no", "yes please", True),
        ("yes_no", "nope", False),
        ("date", "the third of may nineteen oh five", {"month": 5, "day": 3, "year": 1905}),
        ("date", "Monday, March 31, 2025", {"weekday": "monday", "month": 3, "day": 31, "year": 2025}),
        ("date", "tomorrow", {"days_from_today": 1}),
        ("time", "7:05pm", {"hour": 19, "minute": 5, "period": "pm"}),
        ("time", "twelve thirty a.m.", {"hour": 0, "minute": 30, "period": "am"}),
        ("time", "a quarter to one", {"hour": 12, "minute": 45}),
        ("time", "18:00", {"hour": 18, "minute": 0}),
        ("duration", "an hour and a half", 5400),
        ("duration", "half an hour", 1800),
        ("duration", "two minutes and 5 seconds", 125),
        ("length", "two meters and thirty centimetres", 2.3),
        ("length", "two metres thirty", 2.3),
        ("length", "six feet two", 1.8796),
        ("length", "30cm", 0.3),
    ],
)
def test_builtin_values(rule, text, value):
    found = slots(builtin_grammar(rule), text)["value"]
    assert found == value and type(found) is type(value)


def test_impossible_dates_do_not_match():
    assert not any(map(builtin_grammar("date").match_text, ["february thirtieth", "april 31", "may 32"]))


@pytest.mark.parametrize("name", builtin_names())
def test_builtin_rules_have_one_meaning(name):
    assert find_ambiguities(builtin_grammar(name)) == ([], True)


@pytest.mark.parametrize(
    "text",
    [
        "public <a> = go <builtin.length> {length};",
        "#ABNF 1.0;\nlanguage en; public $a = go $<builtin:length> {out.length = rules.length};",
        xml('<rule id="main">go <ruleref uri="builtin:length"/><tag>out.length=rules.latest()</tag></rule>'),
        "( go $builtin.length )",
        "N=2 L=1\nI=0 W=go\nI=1 W=builtin.length\nJ=0 S=0 E=1",
        "intents: {a: {data: [sentences: ['go {builtin.length}']]}}",
        "context: {expressions: {a: [go $builtin.length:length]}}",
        "go <builtin.length>",
    ],
)
def test_builtins_work_in_every_format(text):
    assert slots(Grammar.from_text(text), "go two meters and thirty centimetres") == {"length": 2.3}


def test_builtins_are_classes():
    assert sentences(jsgf("public <a> = go <builtin.length>;").to_fsa(["builtin.length"])) == {"go <builtin.length>": 1}
    assert len(sentences(jsgf("public <a> = x;").rule_fsa("builtin.number.1..30"))) == 30


def in_range(first, last, step=1):
    lists = {"n": {"range": {"from": first, "to": last, "step": step}}}
    return Grammar.from_text(json.dumps({"intents": {"a": {"data": [{"sentences": ["{n}"]}]}}, "lists": lists}))


@pytest.mark.parametrize("seed", range(12))
def test_a_range_holds_just_its_numbers_evenly(seed):
    rng = random.Random(seed)
    first, step = rng.choice([-30, 0, 95, 987, 999_900]), rng.choice([1, 1, 5, 7, 250])
    values = range(first, first + rng.randint(1, 200) * step, step)
    grammar = in_range(values[0], values[-1], step)
    spoken = {" ".join(("minus",) * (value < 0) + cardinal(abs(value))): value for value in values}
    plain, shares = builtin_grammar("number"), dict.fromkeys(values, 0)
    for text, probability in sentences(grammar.to_fsa(), 14).items():
        value = plain.match(text.split()).slots["value"]
        assert slots(grammar, text) == {"n": value}
        shares[value] += probability
    assert shares == pytest.approx(dict.fromkeys(values, 1 / len(values)), rel=1e-4)
    assert all(slots(grammar, text) == {"n": value} for text, value in spoken.items())


def test_a_range_of_a_million_is_small():
    grammar = in_range(1, 1_000_000)
    assert grammar.to_fsa().num_arcs < 1000
    assert count_sentences(grammar).sentences > 1_000_000


@pytest.mark.parametrize(
    ("rule", "text", "value"),
    [
        ("number.1..9999", "twelve hundred", 1200),
        ("number.-2000..0", "minus nineteen hundred and five", -1905),
        ("number.1..1199", "twelve hundred", None),
        ("digits.4..4", "one double two three", "1223"),
        ("digits.4..4", "triple oh five", "0005"),
        ("digits.4..4", "one two three double four", None),
        ("currency", "twelve dollars and five cents", "USD12.05"),
        ("currency", "a pound fifty", "GBP1.50"),
        ("currency", "twenty one euros", "EUR21.00"),
        ("currency", "ninety nine cents", "0.99"),
        ("phone", "one eight hundred five five five oh one double nine", "18005550199"),
        ("phone", "five five five one two one two extension four two", "5551212x42"),
    ],
)
def test_readings_of_builtin_rules(rule, text, value):
    match = builtin_grammar(rule).match(text.split())
    assert (match and match.slots["value"]) == value


def test_a_builtin_rule_takes_the_longest_match():
    grammar = jsgf("public <a> = (<builtin.number> {n})+;")
    for number in [*range(130), 1021, 20_001]:
        assert grammar.match(cardinal(number)).slots == {"n": number}
    assert slots(grammar, "twenty one twenty two three") == {"n": [21, 22, 3]}
    assert slots(jsgf("public <a> = <builtin.number> {n} one {unit};"), "twenty one") == {"n": 20, "unit": "one"}
    assert jsgf("public <a> = <builtin.number> up; public <b> = two up;").match(["two", "up"]).intent == "a"


def test_a_variable_lasts_for_one_use_of_its_rule():
    digits = """$main = $code {out.a = rules.code} and $code {out.b = rules.code};
    $code = {var n, all = "";} ($builtin.number.0..9 {n = rules.latest(); all += n})<1-5> {out = all};"""
    assert slots(abnf(digits), "one two three and four") == {"a": "123", "b": "4"}
    assert slots(
        jsgf('public <a> = go {var s = "";} (left {s += "L"} | right {s += "R"})+ {out = s};'), "go left right"
    ) == {"value": "LR"}
    other_rule = abnf("$main = $first {out = x}; $first = go {var x = 1};")
    assert [caution.message[:17] for caution in other_rule.cautions] == ["The tag {out = x}"]


def test_nuance_tags_set_slots_and_unread_tags_are_reported(caplog):
    nuance = abnf("$main = my bill {SWI_meaning='billing'; urgent=true};", "tag-format <swi-semantics/1.0>;")
    assert slots(nuance, "my bill") == {"SWI_meaning": "billing", "urgent": True} and not caplog.text
    abnf("$main = my bill {if (a) out = 1};")
    assert "<text>:3:17: warning: The tag {if (a) out = 1} is not understood" in caplog.text


def test_intents_include_those_of_scripts():
    assert abnf('$main = a {out.intent = "one"} | b {!{out = {intent: "two"}; }!};').intents == ["main", "one", "two"]


def test_ordinal_ranges():
    grammar = builtin_grammar("ordinal.1..1100")
    assert [grammar.match(ordinal(n)).slots["value"] for n in range(1, 1101)] == list(range(1, 1101))
    assert grammar.match(ordinal(1101)) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#JSGF V1.0; grammar g; public <a> = on <builtin.date> {date};", {"month": 3, "day": 3}),
        ("#JSGF V1.0; grammar g; public <a> = (on <builtin.date>) {date};", "on march third"),
        ("( on $builtin.date )", {"month": 3, "day": 3}),
        ("on <builtin.date>", {"month": 3, "day": 3}),
        ("context: {expressions: {a: ['on $builtin.date:date']}}", {"month": 3, "day": 3}),
    ],
)
def test_the_parts_of_a_slots_value_are_not_slots_too(text, expected):
    assert Grammar.from_text(text).match_text("on march third").slots == {"date": expected}
