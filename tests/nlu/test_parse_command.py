import json
from importlib.metadata import EntryPoint

import numpy as np
import pytest
from click.testing import CliRunner

from k2garb.cli.main import main
from k2garb.nlu.parser import Certainty, Parse, match_of
from tests.nlu.domains import TRIP
from tests.pages import run_examples


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trip.jsgf").write_text(TRIP)


def run(*arguments, input=None, status=0):
    done = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def results(*arguments, **options):
    return [json.loads(line) for line in run("parse", *arguments, **options).stdout.splitlines()]


def test_every_line_gets_a_result():
    lines = b"\xef\xbb\xbfTrains.\r\n\r\n\xff\nbuses\n" + b"x" * 20_000
    found = results("--grammar", "trip.jsgf", input=lines, status=1)
    assert [each["status"] for each in found] == ["accepted", "no_speech", "error", "rejected", "error"]
    assert [each["id"] for each in found] == list("12345")


def test_sentences_come_from_arguments_or_a_file(tmp_path):
    sentences = ["my pin is 0815", "wait 5 minutes"]
    (tmp_path / "in.txt").write_text("\r\n".join(sentences), "utf-16")
    found = results("--grammar", "trip.jsgf", *sentences)
    assert [each["slots"] for each in found] == [{"pin": "0815"}, {"minutes": 5}]
    assert results("--grammar", "trip.jsgf", "-i", "in.txt") == found


def test_an_unknown_state_is_an_error():
    assert "no dialogue state" in run("parse", "--grammar", "trip.jsgf", "--state", "x", "trains", status=1).stderr


class Constant:
    """A researcher's parser, which takes anything for one intent."""

    name = "constant"

    def __init__(self, probability=0.0):
        self.probability = probability

    def train(self, turns, domain):
        return Constant(0.97)

    def parse(self, words, domain):
        return Parse([(0, len(words), match_of("list", []))], False, (), [Certainty(self.probability)])

    def to_json(self, put):
        return {"probability": put(np.array([self.probability]))}

    def from_json(self, data, get):
        return Constant(float(get(data["probability"])[0]))


def test_another_parser_can_be_plugged_in(monkeypatch):
    point = EntryPoint("constant", f"{__name__}:Constant", "k2garb.parsers")
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: [point] if group == point.group else [])
    run("build", "-o", "lang", "--grammar", "trip.jsgf", "--parser", "constant")
    (result,) = results("--lang", "lang", "departures")
    assert (result["intent"], result["confidence"]) == ("list", pytest.approx(0.97, abs=0.02))


def test_the_manual():
    run_examples("understanding.md")
