import random
from xml.etree import ElementTree

import pytest

from k2garb.grammar import Grammar
from k2garb.grammar.formats import read_string
from k2garb.grammar.tools.ambiguity import find_ambiguities
from k2garb.grammar.tools.check import check_grammar, in_order, link_leniently
from k2garb.grammar.tools.count import count_sentences
from k2garb.grammar.tools.coverage import measure_coverage
from k2garb.grammar.tools.draw import draw_grammar
from k2garb.grammar.tools.state_elimination import as_expression
from k2garb.grammar.tree import Network, Rule, Token, Tree
from tests.grammar.reference import sentences
from tests.grammar.writing import jsgf


def test_check_finds_each_kind_of_fault_at_its_line():
    text = """public <a> = go <nowhere> | stop {launch();} | жук | <endless>;
        <spare> = <inner>;
        <inner> = x;
        <endless> = x <endless>;
        public <b> = stop | <list>;
        <list> = <VOID>;"""
    grammar, undefined = link_leniently(read_string(text, "g"))
    found = [
        (f.place.line, f.kind) for f in in_order(check_grammar(grammar, str.isascii)) if f.place != undefined[0].place
    ]
    assert [(f.kind, f.place[1:]) for f in undefined] == [("undefined", (1, 17))]
    assert found == [
        (1, "tag"),
        (1, "unspellable"),
        (2, "unused"),
        (3, "unreachable"),
        (4, "dead"),
        (5, "ambiguous"),
        (6, "empty"),
    ]


@pytest.mark.parametrize(
    ("rules", "sentence"),
    [
        ("public <a> = x+ y y; public <b> = x x x y+;", "x x x y y"),
        ("public <a> = go <n> {n} now; <n> = tea {1} | tea {2};", "go tea now"),
        ("public <a> = (big [red]) {size} ([red] car) {thing};", "big red car"),
        ("public <a> = ([x] [x]) y (z {p=1} | <z> {p=2}); <z> = z;", "y z"),
        ("public <a> = <a> x {l} | x x {r} | y; public <b> = z;", None),
        ("public <a> = [x] [x] (y {s} | <y> {s}); <y> = y;", None),
        ("public <a> = play jazz; public <b> = play <GARBAGE> {song};", None),
    ],
)
def test_two_meanings_are_found_and_two_parses_are_not(rules, sentence):
    clashes, whole = find_ambiguities(jsgf(rules))
    assert whole and [" ".join(clash.words) for clash in clashes] == ([sentence] if sentence else [])
    assert all((c.chosen.intent, c.chosen.slots) != (c.other.intent, c.other.slots) for c in clashes)


@pytest.mark.parametrize(
    ("rule", "count", "loops"),
    [
        ("[a] [a] (b | b | c)", 6, False),
        ("a* (b | c)+", 4, True),
        ("<r> and (a | b) | a | b", 2, True),
        ("(a | b) [and <r>]", 2, True),
        ("a <GARBAGE>", 2, False),
        ("<VOID>", 0, False),
        ("(a | b | c) " * 100, 3**100, False),
    ],
)
def test_count(rule, count, loops):
    assert count_sentences(jsgf(f"public <r> = {rule};")) == (count, loops)


def test_coverage_groups_like_phrasings():
    grammar = jsgf("public <a> = a (tea | flat white) {drink};")
    texts = ["A tea.", "a tea a tea", "one tea", "one flat white", "hello", ""]
    assert measure_coverage(grammar, texts).to_dict(1) == {
        "total": 5,
        "covered": 1,
        "several": 1,
        "phrasings": {"one <drink>": 2},
        "unknown_words": {"one": 2},
    }


def test_a_drawing_keeps_text_as_text_and_cuts_long_lists():
    grammar = jsgf('public <a&b> = "<script>]]>\x01" <n> {n}; <n> = <VOID>;').with_lists({"n": map(str, range(99))})
    texts = [element.text for element in ElementTree.fromstring(draw_grammar(grammar)).iter() if "text" in element.tag]
    assert {"a&b (start)", "<script>]] >", "29", "… and 69 more"} <= set(texts)


@pytest.mark.parametrize("seed", range(15))
def test_a_network_is_drawn_with_its_own_language(seed):
    rng = random.Random(seed)
    links = tuple((rng.randrange(4), rng.randrange(4), 0.2) for _ in range(8))
    network = Network(tuple(Token(rng.choice("ab")) for _ in links), links)
    place = jsgf("public <a> = x;").main_rule.place
    languages = [
        sentences(Grammar(Tree({"a": Rule("a", body, place)}, ["a"])).to_fsa()).keys()
        for body in (network, as_expression(network, 1000))
    ]
    assert languages[0] == languages[1]
