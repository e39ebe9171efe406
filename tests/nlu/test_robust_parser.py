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
    public <stop> = stop; public <toggle> = <room> {room};
    <size> = small | twenty ounce | twenty one ounce; <room> = hall | kitchen;"""
)
TEA = ("order", {"drink": "tea"})


@pytest.mark.parametrize(
    ("text", "commands", "in_grammar", "skipped"),
    [
        ("i want a tea", [TEA], True, ""),
        ("GARB i want GARB a tea GARB stop", [TEA, ("stop", {})], True, "GARB GARB GARB"),
        ("well i really want a tea then stop", [TEA, ("stop", {})], False, "well really then"),
        ("i never want a tea", [TEA], False, "never"),
        ("i want a twenty uh ounce tea", [("order", {"size": "twenty ounce", "drink": "tea"})], False, "uh"),
        ("i want a twenty please ounce tea", [], False, "i want a twenty please ounce tea"),
        ("turn off the hall light and kitchen", [("off", {"room": "hall"})], False, "and kitchen"),
        ("turn on the", [], False, "turn on the"),
    ],
)
def test_without_a_parser_sentences_are_found_by_skipping(text, commands, in_grammar, skipped):
    words = text.split()
    parse = Interpreter(GRAMMAR, None).parse(words, [None] * len(words))
    assert [(match.intent, match.slots) for _, _, match in parse.commands] == commands
    assert parse.in_grammar == in_grammar
    assert [word for i, word in enumerate(words) if i in parse.skipped] == skipped.split()
    for start, end, match in parse.commands:
        assert all(start <= span.start < span.end <= end for span in match.spans)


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
