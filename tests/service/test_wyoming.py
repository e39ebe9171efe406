"""Wyoming, with its own client."""

import numpy as np
import pytest
from wyoming.asr import Transcript
from wyoming.audio import AudioStop
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.ping import Ping

from k2garb import Recognizer
from k2garb.service.queued_model import shared_by_streams
from tests.live.tones import ToneModel, say
from tests.service.running import CAFE, MODEL, meanings, offline, pcm, request, running

HOME = """
language: en
intents:
  HassTurnOff:
    data:
      - sentences: ["turn off [the] {name}"]
        requires_context: {domain: light}
      - sentences: ["lights out"]
        requires_context: {area: {slot: true}}
  HassShoppingListAddItem:
    data:
      - sentences: ["add {item} to my list"]
lists:
  item: {wildcard: true}
"""


def test_home_assistant_finds_the_language(cafe):
    info, pong = cafe.wyoming(Describe(), Event("select-program", {"name": "k2garb"}), Ping("x"), replies=2)
    (program,) = Info.from_event(info).asr
    assert program.installed and [(each.installed, each.languages) for each in program.models] == [(True, ["en"])]
    assert (pong.type, pong.data) == ("pong", {"text": "x"})


@pytest.mark.parametrize(
    ("said", "text"),
    [
        (["can i get a large tea"], "can i get a large tea"),
        (["how are you today"], ""),
        (["not a large tea"], ""),
        (["um erase this"], "erase this"),
        (["a large", 1.6, " tea with milk"], "a large tea with milk"),
        (["a large tea with milk no wait a small"], "a small tea with milk"),
        ([], ""),
    ],
)
def test_the_text_is_the_accepted_sentence_alone(cafe, said, text):
    data = pcm(0.4, *said, 0.7)
    transcript = Transcript.from_event(*cafe.wyoming(*request(data)))
    assert transcript.text == text
    assert meanings(transcript.context["result"]) == meanings(offline(cafe.service.languages.recognizer, data))


def test_requests_on_one_connection_share_nothing(cafe):
    chai = pcm(0.4, "a chai", 0.2)
    wide = np.repeat(say(0.4, "stop", 0.2, rate=48000) * 2**31, 2).astype("<i4").tobytes()
    abandoned = request(chai, lists={"drink": ["chai"]})[:-1]
    events = [*request(chai, lists={"drink": ["chai"]}), *abandoned, *request(chai), *request(wide, 48000, 4, 2)[1:]]
    replies = cafe.wyoming(*events, AudioStop(), replies=4)
    assert [reply.data["text"] for reply in replies] == ["a chai", "", "stop", ""]


def test_a_home_gets_names_as_they_are_written(tmp_path):
    (tmp_path / "home.yaml").write_text(HOME)
    names = [{"name": "Lamp 2", "domain": "light"}, {"name": "Front Door", "domain": "lock"}]
    with running(lambda: Recognizer.from_grammar(tmp_path / "home.yaml", MODEL)) as home:

        def text(said, **context):
            return home.transcribe(pcm(0.4, said, 0.7), lists={"name": names}, **context)["text"]

        assert text("turn off the lamp two") == "turn off the Lamp 2"
        assert text("turn off the front door") == ""
        assert text("add oat milk to my list") == "add oat milk to my list"
        assert [text("lights out"), text("lights out", context={"area": "Kitchen"})] == ["", "lights out"]


def test_the_published_sentences_in_speech(shared):
    top = shared("formats/home-assistant")
    names = [{"name": "Desk Lamp", "domain": "Light"}, {"name": "Front Door", "entity_id": "lock.front"}]
    expected = {
        "turn off please the desk lamp": [("HassTurnOff", {"name": "Desk Lamp"}, "default")],
        "turn off the front door": [],
        "unlock the front door": [("HassTurnOff", {"name": "Front Door"}, "lock")],
        "could you turn on the lights": [("HassTurnOn", {"domain": "light", "area": "Study"}, "lights_area")],
    }
    with running(lambda: Recognizer.from_grammar(top, MODEL, locale="en")) as home:
        for said, commands in expected.items():
            reply = home.transcribe(pcm(0.4, said, 0.7), lists={"name": names}, context={"area": "Study"})
            found = reply["context"]["result"]["commands"]
            assert [(each["intent"], each["slots"], each["response"]) for each in found] == commands


def test_the_model_runs_once_and_before_the_audio_stops():
    model = ToneModel()
    shared = shared_by_streams(model)
    with running(lambda: Recognizer.from_grammar(CAFE, shared)) as clients:
        *events, stop = request(pcm(0.4, "can i get a medium latte with sugar", 0.7))
        clients.wyoming(*events, Ping())
        assert len(model.heard) == 1
        assert clients.wyoming(*events, stop)[0].data["text"] and len(model.heard) == 2
