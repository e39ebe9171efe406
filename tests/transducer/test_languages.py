"""Built languages: n-grams, classes and dialogue states."""

import pytest
from click.testing import CliRunner

from k2garb import Recognizer
from k2garb.cli.main import main
from tests.transducer.models import Scripted, written

ROOM = """#JSGF V1.0; grammar room;
public <colour> = (red | green) {colour};
public <call> = call <name> {name};
public <back> = go back;
<name> = anna | bob;"""
STATES = "grammar: room.jsgf\nglobal: {rules: back}\nstates: {paint: {rules: colour}, phone: {rules: call}}\n"


@pytest.fixture
def build(tmp_path):
    def build(config, **files):
        for name, text in {"build_yaml": config, "room_jsgf": ROOM, **files}.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        done = CliRunner().invoke(main, ["build", str(tmp_path / "build.yaml"), "-o", str(tmp_path / "lang")])
        assert done.exit_code == 0, done.output
        return Recognizer.load(tmp_path / "lang", Scripted())

    return build


def test_an_ngram(build):
    ngram = build("text: text.txt", text_txt="turn on the lamp\nturn off the fan\ndim the lamp\n" * 5)
    results = ngram.recognize([written("Dim the van.", {"v": "f"}), written("Turn on the lamp, refrigerator.")])
    assert [result.text for result in results] == ["dim the fan", "turn on the lamp GARB"]


def test_classes_fill_slots_with_typed_values(build):
    config = "text: text.txt\nintent: fly\nclasses: city.txt"
    text = "fly to <city>\nfly <builtin.number> people to <city>\n" * 5
    flights = build(config, text_txt=text, city_txt="New York\nOslo\n")
    assert flights.recognize(written("Fly 2,000 people to New York.")).slots == {"number": 2000, "city": "New York"}


def test_a_state_has_its_own_commands_and_the_global_ones(build):
    room, said = build(STATES + "lm: grammar"), [written(text) for text in ("Green.", "Call Bob.", "Go back.")]
    assert [result.intent for result in room.recognize(said, state="paint")] == ["colour", None, "back"]
    assert [result.intent for result in room.recognize(said, state="phone")] == [None, "call", "back"]


def test_the_default_mixture_takes_a_state_and_lists(build):
    room = build(STATES)
    result = room.recognize(written("Call Eve, please."), state="phone", lists={"name": ["Eve"]})
    assert (result.slots, result.state) == ({"name": "Eve"}, "phone")
    assert room.recognize(written("Don't call Bob."), state="phone").status == "rejected"
