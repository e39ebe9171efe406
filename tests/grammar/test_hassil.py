import io
import json
import random
import re

import pytest
from hassil import Intents, RangeSlotList, TextSlotList, recognize_best
from hassil.sample import sample_intents

from k2garb.grammar import Grammar
from k2garb.text.spoken import spoken_words
from tests.grammar.reference import sentences
from tests.grammar.writing import slots

HOME = """
language: en
intents:
  TurnOn:
    data:
      - sentences: ["<turn> on [the] {name}", "(<in_area>; light[s] on)"]
        slots: {state: "on"}
        excludes_context: {domain: cover}
      - sentences: ["open {name}"]
        requires_context: {domain: [cover]}
  Set:
    data:
      - sentences: ["set [the ]<light>[s] to {level:brightness}[%| percent]", "heat to {warmth} degrees"]
      - sentences: ["wait {5..20,5:minutes} minutes", "(re|un)(do|load[ed]) {@area}"]
      - sentences: ["dim <in_area>"]
        lists: {area: {values: [attic]}}
  Play:
    data:
      - sentences: ["play {album}", "play {album} by {artist}"]
expansion_rules:
  turn: (turn|switch)
  light: "[ceiling ](light|lamp)"
  in_area: in [the] {area}
lists:
  area: {values: [kitchen, Living Room, {in: "bath[ ]room", out: wc}]}
  name:
    values:
      - {in: desk lamp, out: light.desk, context: {domain: light}}
      - {in: garage, context: {domain: cover}}
  level: {range: {from: 0, to: 120, step: 15, multiplier: 0.5}}
  warmth: {range: {from: 18, to: 20, fractions: halves}}
  album: {wildcard: true}
  artist: {wildcard: true}
skip_words: [please, could you]
"""


def agree(grammar, intents, text, **options):
    ours, theirs = grammar.match_text(text), recognize_best(text, intents, **options)
    assert bool(ours) == bool(theirs), text
    if theirs:
        values = {name: entity.value for name, entity in theirs.entities.items()}
        assert (ours.intent, ours.slots) == (theirs.intent.name, values), text
    return bool(theirs)


def test_hassil_and_we_match_each_others_sentences():
    grammar, intents = Grammar.from_text(HOME), Intents.from_yaml(io.StringIO(HOME))
    inline = {"5..20,5": RangeSlotList("minutes", 5, 20, 5)}
    theirs = [text for _, text in sample_intents(intents, inline, language="en") if "{" not in text]
    # hassil's sampler ignores context and local lists, so its matcher refuses a few of its sentences.
    assert sum(agree(grammar, intents, text) for text in theirs) > 300
    ours = [
        text for text in sentences(grammar.to_fsa(), 12) if not re.search("GARB|per cent|a hundred|hundred and", text)
    ]
    assert len(ours) > 150 and all(agree(grammar, intents, text) for text in ours)


@pytest.mark.parametrize(
    "text",
    [
        "could you please turn on desk lamp",
        "open desk lamp",
        "turn on garage",
        "wait 7 minutes",
        "play blue",
        "dim in attic",
    ],
)
def test_typed_sentences_agree(text):
    agree(Grammar.from_text(HOME), Intents.from_yaml(io.StringIO(HOME)), text)


def test_wildcards():
    assert slots(Grammar.from_text(HOME), "please play Kind of Blue No. 2, please.") == {
        "album": "Kind of Blue No 2 please"
    }
    assert Grammar.from_text(HOME).match(["play", "GARB", "by", "GARB"], [None, "blue", None, "miles"]).intent == "Play"


def test_lists_given_at_run_time():
    text = "language: en\nintents: {On: {data: [sentences: [<name> on]]}}\n"
    text += "expansion_rules: {name: '[the] {name}'}"
    grammar, intents = Grammar.from_text(text), Intents.from_yaml(io.StringIO(text.replace("On", "'On'")))
    assert not grammar.match_text("the hall lamp on")
    lists = {"name": TextSlotList.from_strings(["Hall Lamp"])}
    assert agree(grammar.with_lists({"name": ["Hall Lamp"]}), intents, "the hall lamp on", slot_lists=lists)


def test_letters_joined_to_a_list():
    text = """language: en
intents: {a: {data: [sentences: ["call [d']{name}['s] on {kind}s"]]}}
lists: {name: {values: [Mary Ann]}, kind: {values: [{in: "(cell|mobile)[ phone]", out: 1}]}}"""
    grammar, intents = Grammar.from_text(text), Intents.from_yaml(io.StringIO(text))
    assert sum(agree(grammar, intents, text) for _, text in sample_intents(intents)) == 16
    assert slots(grammar.with_lists({"name": iter(["Bo"])}), "call bo's on cells") == {
        "name": "Bo",
        "kind": 1,
    }


def test_numbers_in_another_language():
    text = "language: de\nintents: {a: {data: [sentences: ['{n} Grad']]}}\n"
    text += "lists: {n: {range: {from: 1, to: 30}}}"
    assert (
        slots(Grammar.from_text(text), "einundzwanzig Grad") == slots(Grammar.from_text(text), "21 grad") == {"n": 21}
    )


@pytest.mark.parametrize("seed", range(60))
def test_random_templates_have_the_samplers_language(seed):
    rng = random.Random(seed)

    def template(depth, rules):
        def part():
            form = rng.choice(
                ["o", "e", " ", " ", *rules, *["({}|{})", "[{}]", *[" ({};{}) "] * len(rules)] * bool(depth)]
            )
            return form.format(*(template(depth - 1, rules) for _ in range(form.count("{}"))))

        parts = [part() for _ in range(rng.randint(1, 2))]
        parts.insert(rng.randint(0, len(parts)), rng.choice("oe"))
        return "".join(parts)

    rules = {"r": template(1, []).strip()}
    data = {"language": "en", "intents": {"a": {"data": [{"sentences": [template(1, ["<r>"])]}]}}}
    data["expansion_rules"] = rules
    expected = {" ".join(spoken_words(text)) for _, text in sample_intents(Intents.from_dict(data))}
    found = sentences(Grammar.from_text(json.dumps(data)).to_fsa(), 40)
    assert found.keys() == expected and sum(found.values()) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("text", ["Küchenheizung an", "spiel Rockliste", "spiel Rock-Liste", "starte Rockliste"])
def test_typed_compounds_agree(text):
    source = """language: de
intents:
  Heat: {data: [sentences: ["{area} heizung an"]]}
  Play: {data: [sentences: ["spiel {query}[ |-]{kind}", "starte {query} {kind}", "(spiel|starte) {query}"]]}
lists: {area: {values: [Küchen]}, kind: {values: [liste]}, query: {wildcard: true}}"""
    assert agree(Grammar.from_text(source), Intents.from_yaml(io.StringIO(source)), text)


def test_context_that_a_list_gives_needs_that_list_to_be_said():
    source = """language: en
intents: {a: {data: [{sentences: ["[<it>] (go; [{thing:other}] [now])"], requires_context: {domain: light}}]}}
expansion_rules: {it: "(it|the {thing}[s])"}
lists: {thing: {values: [{in: lamp, context: {domain: light}}, {in: door, context: {domain: lock}}]}}"""
    grammar, intents = Grammar.from_text(source), Intents.from_yaml(io.StringIO(source))
    texts = {" ".join(text.split()) for _, text in sample_intents(intents)}
    matched = {text for text in texts if agree(grammar, intents, text)}
    assert {"the lamps go", "it lamp now go"} <= matched and {"go", "it go now", "go door"} <= texts - matched
