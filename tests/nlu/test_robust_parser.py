import random
from itertools import combinations

import pytest

from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.sentences import Sentences
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train
from k2garb.nlu.robust_parser import Interpreter
from k2garb.nlu.subsequence import SentenceFinder
from tests.lm.reference import jsgf

GRAMMAR = jsgf(
    """public <order> = i want a [<size> {size}] (tea | iced coffee | coffee) {drink};
    public <on> = turn on the <room> {room} light; public <off> = turn off the <room> {room} light;
    public <trip> = from <room> {from} to <room> {to};
    public <stop> = stop;
    <size> = small | twenty ounce | twenty one ounce; <room> = hall | kitchen;"""
)
TEA = ("order", {"drink": "tea"})


@pytest.mark.parametrize(
    ("text", "commands", "in_grammar"),
    [
        ("i want a tea", [TEA], True),
        ("GARB i want GARB a tea GARB stop", [TEA, ("stop", {})], True),
        ("well i really want a tea then stop", [TEA, ("stop", {})], False),
        ("i want a tea small please", [("order", {"drink": "tea", "size": "small"})], False),
        ("bring me an iced coffee", [("order", {"drink": "iced coffee"})], False),
        ("i want a tea and a coffee", [TEA, ("order", {"drink": "coffee"})], False),
        ("i want a twenty six ounce tea", [TEA], False),
        ("i want a twenty uh ounce tea", [("order", {"size": "twenty ounce", "drink": "tea"})], False),
        ("kitchen light off", [("off", {"room": "kitchen"})], False),
        ("the kitchen light", [(None, {"room": "kitchen"})], False),
        ("turn on the", [], False),
        ("GARB", [], False),
    ],
)
def test_what_can_be_parsed_is(text, commands, in_grammar):
    words = text.split()
    parse = Interpreter(GRAMMAR, None).parse(words, [None] * len(words))
    assert [(match.intent, match.slots) for _, _, match in parse.commands] == commands
    assert parse.in_grammar == in_grammar
    for start, end, match in parse.commands:
        assert all(start <= span.start < span.end <= end for span in match.spans)


def test_skipped_words_are_named_so_that_the_guards_see_them():
    words = ["i", "never", "want", "a", "tea"]
    assert Interpreter(GRAMMAR, None).parse(words).skipped == {1}
    assert Interpreter(GRAMMAR, None).parse(["no", "tea"]).skipped == {0}


def test_as_few_words_as_possible_are_skipped():
    grammar = jsgf("public <s> = a b+ c | b a d;")
    finder, rng = SentenceFinder(grammar.to_fsa()), random.Random(0)
    for _ in range(60):
        words = rng.choices("abcd", k=8)
        found = finder.find(words)
        assert all(grammar.match([words[i] for i in kept]) for kept in found)
        most = max((n for n in range(1, 9) for part in combinations(words, n) if grammar.segment(part)), default=0)
        assert sum(map(len, found)) == most


def test_the_ngram_tells_apart_classes_with_the_same_members():
    classes = Classes(WordClass.of(name, ["St. Ives", "Rome"]) for name in ("from", "to"))
    text = Sentences.of(["from <from> to <to>", "to <to>", "leaving <from>"])
    ngram = train(TrainingData(text, classes=classes), Options(lm="ngram")).model.parts[0]
    ((_, _, match),) = Interpreter(None, ngram, "trip").parse(["to", "rome", "from", "saint", "ives"]).commands
    assert (match.intent, match.slots) == ("trip", {"to": "Rome", "from": "St. Ives"})
