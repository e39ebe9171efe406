"""Dialogue states, from a configuration and from supervisions."""

import json
from dataclasses import replace

import numpy as np
import pytest

from k2garb import Language, Recognizer
from k2garb.lm.sentences import Sentences
from k2garb.lm_tools.models import Models
from tests.builders import character_model, log_softmax, speak

MODEL = character_model()
NUMBERS = "<n> = two | nine | none;"
STATES = """
global: always.jsgf
states:
  length: length.jsgf
  width: {grammar: width.jsgf}
  width+pen: {grammar: pen.jsgf}
  drink: {grammar: cafe.jsgf}
"""


@pytest.fixture
def built(k2garb, write):
    write("length.jsgf", f"#JSGF V1.0; public <length> = <n> {{size}} meters | nine; {NUMBERS}")
    write("width.jsgf", f"#JSGF V1.0; public <width> = <n> {{size}} meters | none; {NUMBERS}")
    write("pen.jsgf", "#JSGF V1.0; public <show> = this wide;")
    write("always.jsgf", "#JSGF V1.0; public <back> = go back;")

    def build(options="", config=STATES):
        k2garb(f"build {write('c.yaml', config)} -o lang {options}")
        return Language.load("lang")

    return build


def hear(language, text):
    return Recognizer(language, MODEL).recognize(speak(MODEL, text) if isinstance(text, str) else text)


def supervisions(rows):
    pen = [{"start": 0.1, "end": 0.5, "type": "point"}]
    return "".join(
        json.dumps({"id": str(n), "recording_id": "r", "start": 0, "duration": 1, "text": text, "custom": custom})
        + "\n"
        for n, (text, state, *more) in enumerate(rows)
        for custom in [{"state": state, **({"gestures": pen} if more else {})}]
    )


TURNS = [("nine please", "count"), ("none please", "sugar"), ("this one", "sugar", "pen"), ("thank you", None)] * 8


@pytest.mark.parametrize("options", ["", "--lm grammar", "--lm ngram", "--preset slm1+g", "--two-pass --order 3"])
def test_a_state_decides_the_words_and_their_meaning(built, options):
    language = built(options)
    assert language.states == ("length", "width", "width+pen", "drink")
    unsure = log_softmax(np.logaddexp(speak(MODEL, "nine"), speak(MODEL, "none")))
    for state, word in (("length", "nine"), ("width", "none")):
        own = language.for_state(state)
        result = hear(own, "two meters")
        assert (result.intent, result.slots, hear(own, unsure).text) == (state, {"size": "two"}, word)
        assert hear(own, "go back").intent == "back"
    pen = language.for_state("width", pen=True)
    assert [hear(pen, text).intent for text in ("this wide", "two meters", "go back")] == ["show", "width", "back"]


def test_states_are_made_once_and_fall_back(built):
    language = built()
    assert language.for_state("length") is language.for_state("length", pen=True) is not language
    assert language.for_state("width", pen=True) is language.for_state("width+pen") is not language.for_state("width")
    assert language.for_state(None, pen=True) is language
    assert hear(language, "i want a tea").intent == "order"
    tuned = replace(language, tuned={"model": {"lm_scale": 0.5}})
    assert tuned.for_state("length").tuned == tuned.tuned


def test_only_a_strict_state_shuts_out_the_others_sentences(built):
    assert hear(built().for_state("length"), "i want a tea").slots == {"drink": "tea"}
    assert hear(built("--lm grammar").for_state("length"), "i want a tea").status == "rejected"


@pytest.mark.parametrize("options", ["", "--lm grammar"])
def test_lists_are_replaced_before_or_after_the_state_is_chosen(built, options):
    language, lists = built(options), {"n": ["Eleven"], "drink": ["Chai"]}
    for changed in (language.with_lists(lists).for_state("width"), language.for_state("width").with_lists(lists)):
        result = hear(changed, "eleven meters")
        assert (result.intent, result.slots) == ("width", {"size": "Eleven"})
    assert hear(language.for_state("width"), "two meters").slots == {"size": "two"}


def test_a_state_may_name_rules_and_have_text(built, write):
    config = "grammar: cafe.jsgf\nglobal: {rules: pair}\nstates:\n  size: {rules: <size>, text: text.txt}\n  idle:\n"
    language = built(config=config)
    assert language.report["states"]["size"]["sentences"] == 6
    assert [hear(language.for_state("size"), text).intent for text in ("large", "cool it up to ten")] == [
        "size",
        "pair",
    ]
    assert hear(language.for_state("idle"), "i want a tea").intent == "order"


def test_supervisions_make_states_that_perplexity_and_rescoring_use(k2garb, write):
    write("turns.jsonl", supervisions(TURNS))
    assert "state sugar+pen: 8 sentences" in k2garb("build -o lang --text turns.jsonl")
    assert Language.load("lang").states == ("count", "sugar", "sugar+pen")
    k2garb("build -o general --text turns.jsonl --no-by-state")

    def ppl(arguments):
        return json.loads(k2garb(f"lm ppl {arguments} --json"))["perplexity"]

    assert ppl("lang turns.jsonl") < 0.8 * ppl("general turns.jsonl") < 0.8 * ppl("lang turns.jsonl --state count")
    assert ppl("lang turns.jsonl --state unheard") == pytest.approx(ppl("general turns.jsonl"))
    both = [{"text": text, "score": 0} for text in ("nine please", "none please")]
    write("nbest", "".join(json.dumps({"id": s, "state": s, "alternatives": both}) + "\n" for s in ("sugar", "count")))
    best = [json.loads(line)["text"] for line in k2garb("lm rescore lang nbest").splitlines()]
    assert best == ["none please", "nine please"]


def test_one_ngram_has_states_only_if_asked_and_writes_each_as_arpa(k2garb, write):
    write("turns.jsonl", supervisions(TURNS))
    k2garb("build -o lang --text turns.jsonl --lm ngram --first 3")
    assert not Language.load("lang").states and Language.load("lang").report["sentences"] == 3
    k2garb("build -o lang --text turns.jsonl --lm ngram --by-state")
    k2garb("lm arpa lang --state count -o count.arpa")
    text = Sentences.of(["nine please", "thank one"])
    wanted = Models.load("lang").for_state("count").score(text)[0]
    assert Models.load("count.arpa").general.score(text)[0] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("states:\n  a: gone.jsgf", "c.yaml:2:6: There is no file"),
        ("grammar: cafe.jsgf\nstates:\n  a: {rules: gone}", "No grammar has a rule named 'gone'"),
        ("states:\n  a: {grammar: cafe.jsgf, order: 2}", "'order' has no meaning here"),
        ("grammar: [width.jsgf, length.jsgf]\nstates: {a: {rules: n}}", "The rule n is defined at"),
        ("text: text.txt\nby_state: yes", "There are no dialogue states"),
    ],
)
def test_a_bad_state_is_named(built, k2garb, write, config, message):
    assert message in k2garb(f"build {write('c.yaml', config)} -o lang", fails=True)


def test_hassils_files_share_their_rules_in_every_state_and_take_entities(k2garb, write):
    write("_common.yaml", "language: en\nexpansion_rules: {turn: (turn|switch)}")
    for way in ("on", "off"):
        data = f'[{{sentences: ["<turn> {way} {{name}}"], requires_context: {{domain: light}}}}]'
        write(f"{way}.yaml", f"language: en\nintents: {{Turn_{way}: {{data: {data}}}}}")
    lists = "lists: {name: [{name: Lamp, domain: light}, {name: Door, domain: lock}]}"
    write("c.yaml", f"lm: grammar\n{lists}\nstates: {{dark: [_common.yaml, on.yaml], lit: [_common.yaml, off.yaml]}}")
    k2garb("build c.yaml -o lang")
    dark = Language.load("lang").for_state("dark").grammar
    said = ("switch on lamp", "switch off lamp", "switch on door")
    assert [bool(dark.match(text.split())) for text in said] == [True, False, False]


@pytest.mark.parametrize(("options", "is_ngram"), [("", False), ("--text text.txt", True), ("--preset slm1", True)])
def test_no_model_gets_around_a_grammars_conditions(k2garb, write, options, is_ngram):
    data = [
        {"sentences": ["turn off [the] {name}"], "requires_context": {"domain": "light"}},
        {"sentences": ["unlock [the] {name}"], "requires_context": {"domain": "lock"}},
    ]
    write("home.yaml", json.dumps({"language": "en", "intents": {"HassTurnOff": {"data": data}}}))
    write("names.csv", "name,domain\nLamp,light\nFront Door,lock")
    k2garb(f"build -o lang --grammar home.yaml --list name=names.csv {options}")
    language = Language.load("lang")
    said = ("turn off the lamp", "unlock the front door", "turn off the front door", "turn off the front door lamp")
    found = [bool(language.parse(text.split(), [None] * 9).commands) for text in said]
    assert (found, language.is_ngram, language.parser) == ([True, True, False, False], is_ngram, None)
