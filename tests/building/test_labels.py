"""Labelled turns: reading them, and the classes, harmless phrases and notes that they give."""

import json

import pytest

from k2garb import Language, load_grammar
from k2garb.building.class_files import read_classes
from k2garb.building.labels import labelled_text
from k2garb.building.sources import Label, read_text_file
from k2garb.errors import K2garbError, Place
from k2garb.lm.classes import Classes

ORDER = {"text": "Two teas", "intent": "order", "slots": {"count": "two", "drink": "teas"}}
TRIPS = [
    (f"{opening} from {start} to {end}", "book", {"origin": start, "destination": end})
    for opening in ("a train", "i want to go")
    for start, end in [("Leeds", "York"), ("York", "Hull"), ("Hull", "Leeds"), ("Milton Keynes", "York")]
]


def jsonl(turns):
    rows = ({"text": text, "intent": intent, "slots": dict(*slots)} for text, intent, *slots in turns)
    return "\n".join(map(json.dumps, rows))


def supervision(text, **custom):
    return {"id": text, "recording_id": "r", "start": 0, "duration": 1, "text": text, "custom": custom}


SUPERVISIONS = [
    supervision("Two teas", intent="order", slots=ORDER["slots"]),
    supervision("nice day", off_topic=True),
    supervision("hello"),
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\n".join(map(json.dumps, [ORDER, {"text": "nice day", "intent": None}, {"text": "hello"}]))),
        ("a.json", json.dumps(SUPERVISIONS, indent=2)),
        ("a.jsonl", json.dumps({"id": "c", "type": "MonoCut", "supervisions": SUPERVISIONS})),
        ("a.csv", "Text;Intent;slot.count;slot.drink;off_topic\nTwo teas;order;two;teas\nnice day;;;;yes\nhello"),
        ("a.csv", "text,label,off_topic\n[Two](count:two) [teas](drink),order\nnice day,,yes\nhello"),
        ("a.txt", "text\tintent\tslots\toff_topic\nTwo teas\torder\tcount=two; drink=teas\nnice day\t\t\t1\nhello\t-"),
    ],
)
def test_labels_read_alike_in_every_format(write, name, text):
    order, other, unlabelled = read_text_file(write(name, text), None, None).labels
    assert (order[:3], other[:3], unlabelled) == (tuple(ORDER.values()), ("nice day", None, {}), None)


def test_a_column_that_looks_like_a_slot_is_named(write):
    (note,) = read_text_file(write("a.csv", "text,intent,city,notes\nto rome,go,Rome,loud"), None, None).notes
    assert note == "a.csv:2: The column 'city' was not read. If it is a slot, head it slot.city."


def test_slots_in_columns_that_are_not_read_stop_the_build(k2garb, write):
    write("a.csv", "text,intent,city\nto rome,go,Rome\nto oslo,go,Oslo")
    assert "a.csv:2: The column 'city'" in k2garb("build -o lang --text a.csv", fails=True)


def test_a_tables_numbers_and_empty_marks_are_read_as_meant(write):
    table = "text,intent,slot.n,slot.code\ntwo teas,order,2.0,NaN\nna 007 for 1.5,order,1.5,007\nna,order,n/a,Na"
    labels = read_text_file(write("a.csv", table), None, None).labels
    assert [repr(label.slots) for label in labels] == ["{'n': 2}", "{'n': 1.5, 'code': '007'}", "{'code': 'Na'}"]


def test_entities_and_rasas_examples_are_labels(write):
    entities = [{"entity": "count", "value": "two"}, {"entity": "thing", "role": "drink", "value": "teas"}]
    listed = write("a.jsonl", json.dumps({"text": "Two teas", "intent": "order", "entities": entities}))
    example = '[Two](count:two) [teas]{"entity": "drink"}'
    rasa = write("a.yml", f"nlu:\n- lookup: x\n- intent: order\n  examples: |\n    - {example}\n")
    for path, line in [(listed, 1), (rasa, 5)]:
        (label,) = read_text_file(path, None, None).labels[:1]
        assert (label[:3], label.place.line) == (tuple(ORDER.values()), line)
    with pytest.raises(K2garbError, match="lacks a name or a value"):
        read_text_file(write("b.jsonl", '{"text": "tea", "intent": "order", "entities": [[0, 3]]}'), None, None)


@pytest.mark.parametrize(
    ("text", "intent", "slots", "problem"),
    [
        ("go from Hull to York", "book", {"origin": "Hull", "destinaton": "York"}, "is spelt like 'destination'"),
        ("go from Hull to York", "book", {"origin": "Hull"}, "'york' has no label here"),
        ("go from Hull to York", "book", {"origin": "York", "destination": "Hull"}, "in the order origin, destination"),
        ("a train from Leeds to York", "fare", TRIPS[0][2], "The same sentence is labelled 'book'"),
    ],
)
def test_a_label_that_the_others_contradict_is_reported_and_not_used(text, intent, slots, problem):
    rows = [*TRIPS, TRIPS[0], (text, intent, slots)]
    labelled = labelled_text([Label(*row, Place("a", n)) for n, row in enumerate(rows, 1)], None, Classes(), "en")
    (reported,) = labelled.problems
    assert reported.startswith("a:10: ") and problem in reported and len(labelled.turns) == 9


def test_slots_may_change_places_where_their_values_tell_them_apart():
    rows = [(f"rain for {city} at noon", {"city": city, "time": "noon"}) for city in ("rome", "oslo", "lima")]
    rows.append(("rain for noon at oslo", {"city": "oslo", "time": "noon"}))
    labelled = labelled_text([Label(text, "ask", slots, Place("a")) for text, slots in rows], None, Classes(), "en")
    assert (len(labelled.turns), labelled.problems) == (4, [])


def test_a_slot_that_the_grammar_names_otherwise_is_reported(write):
    rule = "public <book> = travel from <c> {origin} to <c> {dest}; <c> = leeds | york | hull;"
    labels = [Label(*row, Place("a", n)) for n, row in enumerate(TRIPS, 1)]
    labelled = labelled_text(labels, load_grammar(write("g.jsgf", f"#JSGF V1.0; {rule}")), Classes(), "en")
    assert not labelled.turns and "no slot 'destination', and its 'dest' has the same values" in labelled.problems[0]


def test_first_words_that_could_be_ids_or_words_are_refused_unless_the_name_tells(write):
    with pytest.raises(K2garbError, match="an utterance id or a word"):
        read_text_file(write("flights.txt", "BA123 to london\nLH456 to paris"), None, None)
    read = read_text_file(write("text", "BA123 to london\nLH456 to paris"), None, None)
    assert read.lines == [" to london", " to paris"] and "'BA123' were left out" in read.notes[0]


@pytest.mark.parametrize(
    ("text", "slots", "spans"),
    [
        ("add it to my My Mix list", {"owner": "my", "list": "My Mix"}, [("my", 3, 4), ("My Mix", 4, 6)]),
        ("rate it 5 out of five", {"stars": 5, "best": 5}, [(5, 2, 3), (5, 5, 6)]),
        ("with milk and sugar", {"extra": ["sugar", "milk"]}, [("milk", 1, 2), ("sugar", 3, 4)]),
        ("play Ann Lee's album", {"artist": "Ann Lee"}, [("Ann Lee", 1, 3)]),
        ("room twelve hundred", {"room": 1200}, [(1200, 1, 3)]),
    ],
)
def test_each_value_gets_words_of_its_own_and_keeps_its_type(text, slots, spans):
    (turn,) = labelled_text([Label(text, "do", slots, Place("a"))], None, Classes(), "en").turns
    assert [span[1:] for span in turn.spans] == spans


def test_a_value_may_be_said_in_words_that_the_grammar_or_a_class_maps_to_it(write):
    grammar = load_grammar(write("g.jsgf", "#JSGF V1.0; public <go> = to (middle {area=centre} | north {area});"))
    classes = read_classes([write("k.yaml", "n: [<builtin.number>]")])
    label = Label("the middle at a hundred and one", "GO", {"Area": "centre", "n": 101}, Place("a"))
    (turn,) = labelled_text([label], grammar, classes, "en").turns
    assert (turn.intent, turn.spans) == ("go", (("area", "centre", 1, 2), ("n", 101, 3, 7)))


def test_bad_labels_are_reported_with_their_rows(k2garb, write):
    turns = [
        ("bring me a tea", "order", {"drink": "latte"}),
        ("i want a tea", "cancel"),
        ("i want a small tea", "order", {"drink": "tea"}),
        ("one latte", "ordr", {"drink": "latte"}),
        *[(f"{word} one", "order", {"size": "large"}) for word in ("a big", "the big", "a huge")],
    ]
    report = json.loads(k2garb(f"build -o lang --grammar cafe.jsgf --text {write('t.jsonl', jsonl(turns))} --json"))
    assert report["labelled"] == 4
    assert [note.rpartition(". ")[0] for note in report["notes"]] == [
        "t.jsonl:1: The value 'latte' of drink is not in the sentence",
        "t.jsonl:2: The label gives 'cancel', and the grammar 'order'",
        "t.jsonl:3: The label gives drink=tea, and the grammar size=small, drink=tea",
        "t.jsonl:5, t.jsonl:6, t.jsonl:7: The value 'large' of size is not in the sentence",
        "t.jsonl:4: The intent 'ordr' has only this example",
    ]


def test_labelled_slots_become_classes_and_roles_share_their_values(k2garb, write):
    k2garb(f"build -o lang --text {write('t.jsonl', jsonl(TRIPS))}")
    classes = Language.load("lang").kind.model.classes
    assert set(classes) == {"<origin>", "<destination>"}
    assert classes["<destination>"].value(["milton", "keynes"]) == "Milton Keynes"


@pytest.mark.parametrize(
    ("options", "classes"), [("--classes city=cities.txt", {"<city>"}), ("--no-labels", set()), ("--lm ngram", set())]
)
def test_a_list_serves_every_slot_whose_values_it_has(k2garb, write, options, classes):
    write("cities.txt", "Leeds\nYork\nHull\nMilton Keynes\nBath")
    k2garb(f"build -o lang --text {write('t.jsonl', jsonl(TRIPS))} {options}")
    assert set(Language.load("lang").kind.model.classes) == classes


@pytest.mark.parametrize("options", ["", "--lm grammar"])
def test_words_beside_a_command_are_harmless_unless_another_label_says_otherwise(k2garb, write, options):
    tea = {"drink": "tea"}
    turns = [
        ("Listen mate, I want a tea, cheers", "order", tea),
        ("i want a tea for later", "order", tea),
        ("i want a latte for later today", "reserve", {"drink": "latte"}),
        ("she said i want a tea", "order", tea),
        ("and then she said i want a latte", None),
        ("i want a tea not that", "order", tea),
        ("latte um i want a tea", "order", tea),
    ]
    k2garb(f"build -o lang --grammar cafe.jsgf --text {write('t.jsonl', jsonl(turns))} {options}")
    assert Language.load("lang").harmless == (("cheers",), ("listen", "mate"))


def test_the_stored_parser_tells_roles_apart_and_takes_lists_at_run_time(k2garb, write):
    write("cities.txt", "Leeds\nYork\nHull\nMilton Keynes")
    k2garb(f"build -o lang --text {write('t.jsonl', jsonl(TRIPS))} --classes city=cities.txt --extra-words book=any")
    language = Language.load("lang").with_lists({"city": {"Bath": "BTH", "York": "YRK"}})
    ((*_, match),) = language.parse(["a", "train", "from", "bath", "to", "york"], []).commands
    assert (match.intent, match.slots) == ("book", {"origin": "BTH", "destination": "YRK"})


def test_a_parser_is_left_out_on_request_and_an_unknown_one_is_refused(k2garb):
    for options, has_parser in (("", True), ("--parser none", False), ("--lm grammar", False)):
        k2garb(f"build -o lang --grammar cafe.jsgf {options}")
        assert bool(Language.load("lang").parser) == has_parser
    assert "There is no parser 'bert'" in k2garb("build -o lang --grammar cafe.jsgf --parser bert", fails=True)


def test_values_that_were_seen_once_do_not_flatter_their_class(k2garb, write):
    names = [first + second for first in ("ba", "do", "ki", "lu", "mo") for second in ("ran", "vel", "tis", "nop")]
    turns = [(f"call {name}", "call", {"who": name}) for name in names]
    report = json.loads(k2garb(f"build -o lang --text {write('t.jsonl', jsonl(turns))} --json"))
    with_classes, words = report["parts"]
    assert (with_classes["classes"], words["classes"]) == (["who"], []) and words["weight"] > 0.9
