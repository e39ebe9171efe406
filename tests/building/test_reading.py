import json

import pytest

from k2garb.building.class_files import read_classes
from k2garb.building.config import read_config
from k2garb.building.list_files import read_list
from k2garb.building.texts import TextReader, read_vocabulary
from k2garb.errors import K2garbError


def lines(text):
    return [" ".join(words) for words in text.to_lists()]


@pytest.mark.parametrize(
    "text",
    [
        "go to room two\nstop\n",
        "\ufeff# Examples\r\nGo to room 2.\r\n\r\n  Stop!  \r\n[noise]",
        "<s> GO TO ROOM TWO </s> (an1-fash-b)\n<s> STOP </s> (an2-fash-b)\n",
        "spk1_001 go to ro- room two\nspk1_002 <SIL> stop\nspk1_003\n",
    ],
)
def test_text_reads_alike_however_it_was_saved(write, text):
    assert lines(TextReader().read([write("a.txt", text)])) == ["go to room two", "stop"]


def test_supervisions_and_cuts_give_their_text_by_state(write):
    one, two = ({"id": s, "text": f"to {s}", "custom": {"state": s}} for s in ("city", "time"))
    path = write("a.jsonl", f"{json.dumps(one)}\n{json.dumps({'id': 'c', 'supervisions': [two, {'id': 'x'}]})}")
    assert lines(TextReader().read([path])) == ["to city", "to time"]
    assert lines(TextReader(group="time").read([path])) == ["to time"]
    with pytest.raises(K2garbError, match="no text in the state 'date'"):
        TextReader(group="date").read([path])


def test_text_names_classes_in_brackets_or_as_srilm_does():
    reader = TextReader(["CITY"])
    assert lines(reader.sentences(["to CITY, <city>.", "the city CITY"]))[1] == "the city <CITY>"
    assert lines(reader.sentences(["THE CITY OF <CITY>"])) == ["the city of <CITY>"]


def test_pauses_and_fragments_are_garbage_on_request():
    assert lines(TextReader(garbage=True).sentences(["Um, to ro- rome [cough]"])) == ["GARB to GARB rome"]


def test_a_vocabulary_may_be_a_symbol_table_or_a_lexicon(write):
    assert read_vocabulary(write("v.txt", "<eps> 0\nGO 1\ngo(2) G OW\n\nstop 2\n#0 3\n<s> 4")) == [
        "go",
        "stop",
    ]


@pytest.mark.parametrize(
    ("name", "text", "rome"),
    [
        ("c.txt", "city 0.25 new york\n\ncity 0.75 Rome\n", 0.75),
        ("c.txt", "\ufeff# Towns\r\n[city]\t0,1\tnew york\r\n[city] 0,3 Rome", 0.75),
        ("c.classes", "city new york\ncity Rome\n", 0.5),
        ("city.JSON", '["new york", "Rome"]', 0.5),
        ("city.yaml", "new york: 1\nRome: 3\nOslo: 0", 0.75),
        ("city.txt", "Cities:\nnew york\nRome", 0.5),
        ("city.txt", "new york\nRome\nRome\n", 0.5),
        ("city.tsv", "new york\t10\nRome\t30\n", 0.75),
        ("city.csv", '"new york",\nRome,\n', 0.5),
        ("c.txt", "city: new york, Rome\n", 0.5),
        ("c.json", '{"city": {"new york": 1, "Rome": 3}}', 0.75),
        ("lists/city.txt", "new york\nRome\n", 0.5),
    ],
)
def test_class_files(write, name, text, rome):
    (city,) = read_classes([write(name, text).partition("/")[0]]).values()
    assert (city.name, city.values["rome"]) == ("city", "Rome")
    assert city.phrases == pytest.approx({("new", "york"): 1 - rome, ("rome",): rome})


@pytest.mark.parametrize("members", [("ann lee", "bob ray"), ("san diego", "san jose"), ("BBC one", "BBC two")])
def test_a_list_that_could_be_srilms_format_must_be_named(write, members):
    path = write("people.txt", "\n".join(members))
    with pytest.raises(K2garbError, match="NAME=FILE"):
        read_classes([path])
    assert set(read_classes([f"who={path}"])["<who>"].values.values()) == set(members)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "tea\t2\nlatte\t1\n"),
        ("a.csv", "Sold in May\n\nProduct;Count\ntea;2\nlatte;1\nchai;0\nTotal;3\n"),
        ("a.CSV", "Drinks\ntea,2\nlatte\n"),
        ("a.txt", "Product\tCounts\ntea\t2\nlatte\t1\n"),
        ("a.YAML", "drinks: {tea: 2, latte: 1}"),
        ("a.txt", '{"tea": 2, "latte": 1}'),
    ],
)
def test_a_list_reads_alike_however_it_was_saved(write, name, text):
    assert read_list("drink", write(name, text)).weights == {"tea": 2, "latte": 1}


def test_a_list_in_json_has_a_member_for_each_string(write):
    assert list(read_list("drink", write("a.txt", '["tea", "latte"]')).weights) == ["tea", "latte"]


@pytest.mark.parametrize(
    ("text", "doubtful", "readings"),
    [
        ("tea,2\nlatte", "tea,2", "a member and its weight, or one member"),
        ("item\ntea", "item", "a heading or a member"),
        ("Product name\ntea", "Product name", "a heading or a member"),
        ("Drinks\ntea", "Drinks", "a heading or a member"),
        ("Sold in May\ntea\t2\nlatte\t1", "Sold in May", "a heading or a member"),
        ("tea\nlatte\nTotal", "Total", "a total or a member"),
        ("tea, latte", "tea, latte", "several members or one"),
    ],
)
def test_a_line_with_two_readings_is_refused_unless_it_is_in_quotes(write, text, doubtful, readings):
    with pytest.raises(K2garbError, match=readings):
        read_list("drink", write("a.txt", text))
    assert doubtful in read_list("drink", write("a.txt", text.replace(doubtful, f'"{doubtful}"'))).weights


def test_yaml_leaves_members_as_they_were_typed(write):
    values = read_classes([write("c.yaml", "answer: [no, 007]")])["<answer>"].values
    assert set(values.values()) == {"no", "007"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.txt", "CITY 0.5 rome\nDAY\n", "c.txt:2: A member of the class DAY has no words"),
        ("c.txt", "CITY 0.5 rome\nCITY 0.5\n", "c.txt:2: A member of the class CITY has no words"),
        ("c.txt", "CITY -0.5 rome\n", "c.txt:1: 'rome' has the weight -0.5"),
        ("c.txt", "CITY 0.0 rome\n", "c.txt:1: The class CITY is empty"),
        ("c.txt", "SIZE small\nSIZE 12 ounce\n", "c.txt:2: 12 could be a weight or a word"),
        ("c.txt", "\n\n", "c.txt: The file defines no class"),
        ("c.yaml", "city: [rome]\nday: []\n", "c.yaml:2:6: The class day is empty"),
    ],
)
def test_bad_class_files(write, name, text, message):
    with pytest.raises(K2garbError) as caught:
        read_classes([write(name, text)])
    assert str(caught.value).startswith(message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text: text.txt\nsmothing: kn", ":2:11: Unknown key 'smothing'. Perhaps you mean 'smoothing'"),
        ("order: 0", ":1:8: order cannot be 0"),
        ("smoothing: best", ":1:12: Unknown smoothing 'best'"),
        ("settings:\n  lm-scale: high", ":2:13: lm_scale cannot be 'high'"),
        ("text:\n- text.txt\n- lost.txt", ":3:3: There is no file lost.txt"),
        ("preset: slm3", ":1:9: There is no preset 'slm3'"),
        ("- text.txt", ":1:1: Expected names with values"),
    ],
)
def test_bad_configurations(write, text, message):
    with pytest.raises(K2garbError) as caught:
        read_config(write("c.yaml", text))
    assert str(caught.value).startswith("c.yaml" + message)


@pytest.mark.parametrize(
    "table",
    [
        'id,text,state\n1,"A tea, please",order\n2,yes,confirm\n',
        "\ufeffCalls in May\r\n\r\nTranscript;Dialogue state\r\nA tea, please;order\r\n;\r\nyes;confirm\r\n",
    ],
)
def test_a_table_gives_its_text_and_states(write, table):
    text, states, _ = TextReader().turns([write("turns.csv", table)])
    assert (text.to_lists(), states) == ([["a", "tea", "please"], ["yes"]], ["order", "confirm"])


@pytest.mark.parametrize(
    "table", ["Drink,Weight\nTea,3\nIced Mocha,1\n", "Tea;1,5\r\n;\r\nIced Mocha;0,5\r\n", 'name\nTea,3\n"Iced Mocha"']
)
def test_a_class_from_a_spreadsheet(write, table):
    phrases = read_classes([write("drink.csv", table)])["<drink>"].phrases
    assert phrases == pytest.approx({("tea",): 0.75, ("iced", "mocha"): 0.25})


def test_a_configurations_numbers_may_be_quoted_and_it_may_not_be_empty(write):
    assert read_config(write("c.yaml", "order: '2'\nlm_scale: '.5'")).resolved()[0].order == 2
    with pytest.raises(K2garbError, match="is empty"):
        read_config(write("c.yaml", "# Nothing yet.\n"))
