"""Who gets in, and what a client that misbehaves gets. Each test's other stream must go on."""

import json
import logging
import socket
from contextlib import contextmanager, suppress
from ipaddress import ip_network

import pytest
from websockets import ConnectionClosed, InvalidStatus
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import Event
from wyoming.info import Describe

from k2garb.service.access import Access
from k2garb.service.limits import Limits
from tests.live.tones import chunks
from tests.service.running import ROOT, WAIT, pcm, request, running, until

STOP = pcm(0.4, "stop", 0.2)


@contextmanager
def bystander(clients):
    """Keep a turn open during the block."""
    with clients.vosk() as client:
        client.play(STOP)
        yield
        assert client.exchange('{"eof": 1}')["text"] == "stop"


def config(**settings):
    return json.dumps({"config": settings})


BAD_MESSAGES = {
    "no JSON": (["eof"], "not valid JSON"),
    "a list": (["[1]"], "JSON object"),
    "no config": (['{"state": "a"}'], "holds config"),
    "deep": (["[" * 500_000], "not valid JSON"),
    "nested": (['{"config": {"lists": ' + "[" * 30 + "]" * 30 + "}}"], "nested over 20"),
    "infinite": (['{"config": {"lists": {"drink": {"tea": 1e999}}}}'], "infinity"),
    "surrogate": ([config(lists={"drink": ["\ud800"]})], "surrogate"),
    "a model": ([config(model="models/other")], "cannot choose the model"),
    "a file as a list": ([config(lists={"drink": "drinks.txt"})], "one string"),
    "misspelt key": ([config(List={"drink": []})], "Perhaps you mean 'lists'"),
    "unknown list": ([config(lists={"drinks": ["tea"]})], "no rule or list named 'drinks'"),
    "unknown state": ([config(state="ask")], "no dialogue state"),
    "a number as state": ([config(state=3)], "state cannot be 3"),
    "many names": ([config(lists={"drink": list(map(str, range(10_001)))})], "at most 10,000"),
    "many aliases": ([config(lists={"drink": [{"name": "a", "aliases": ["b"] * 10_000}]})], "at most 10,000"),
    "many characters": ([config(phrase_list=["a " * 99] * 1100)], "of 200,000"),
    "many lists": ([config(context=dict.fromkeys(range(101)))], "over 100 lists"),
    "long name": ([config(lists={"drink": ["a" * 201]})], "over 200 characters"),
    "no phrases": ([config(phrase_list=["[unk]", "?"])], "no words"),
    "phrases and lists": ([config(phrase_list=["a"], lists={"drink": []})], "no states or lists"),
    "bad gesture": ([config(gestures=[{"target": "a"}])], "no start"),
    "many gestures": ([config(gestures=[{"time": 1e6}] * 600)] * 2, "Over 1,000 gestures"),
    "rate": ([config(sample_rate=16)], "sample_rate cannot be 16"),
    "late rate": ([b"\0\0", config(sample_rate=8000)], "cannot change"),
    "encoding": ([config(encoding="opus")], "mulaw, alaw"),
    "compressed": ([b"OggS" + bytes(100)], "compressed"),
    "header": ([b"RIFF" + bytes(100)], "WAV header"),
    "NaN": ([config(encoding="float32"), b"\xff" * 400], "NaN"),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_a_bad_message_gets_its_error_and_ends_only_its_stream(cafe, name):
    messages, cause = BAD_MESSAGES[name]
    with bystander(cafe), cafe.vosk() as client:
        for message in messages:
            client.socket.send(message)
        reply = next(reply for reply in (client.read() for _ in messages) if "partial" not in reply)
        assert cause in reply["error"] and str(ROOT) not in reply["error"]
        assert (reply["code"], client.close_code()) in [("bad-request", 1008), ("too-large", 1009)]


def test_a_huge_message_is_not_read(cafe):
    with bystander(cafe), cafe.vosk() as client:
        with suppress(ConnectionClosed):
            client.socket.send(bytes(Limits.message + 1))
        assert client.close_code() == 1009


BAD_EVENTS = {
    "a web page": ([b"POST / HTTP/1.1\r\n\r\n", Describe()], "no Wyoming event"),
    "no type": ([b"{}\n"], "no Wyoming event"),
    "a list": ([b"[]\n"], "no Wyoming event"),
    "a list as data": ([b'{"type": "transcribe", "data": [1]}\n'], "no Wyoming event"),
    "a word as length": ([b'{"type": "ping", "data_length": "x"}\n'], "no Wyoming event"),
    "huge payload": ([b'{"type": "audio-chunk", "payload_length": 99999999999}\n'], "over 1,048,576 bytes"),
    "endless line": ([b" " * 70_000], "over 64 KiB"),
    "language": ([Transcribe(language="de"), *request(STOP)[1:]], "the language en"),
    "list": (request(STOP, lists={"drinks": []}), "no rule or list"),
    "no format": ([Event("audio-chunk", {}, b"\0\0")], "lacks its rate"),
    "width": ([AudioStart(16000, 0, 1)], "0 bytes wide"),
    "rate": ([AudioChunk(0, 2, 1, b"\0\0")], "sample_rate cannot be 0"),
    "new rate": ([AudioChunk(16000, 2, 1, b"\0\0"), AudioChunk(8000, 2, 1, b"\0\0")], "cannot change"),
    "second start": ([*request(STOP)[:-1], AudioStart(16000, 2, 1)], "in the middle"),
    "endless audio": ([AudioChunk(16000, 2, 1, bytes(32000)), AudioChunk(16000, 2, 1, bytes(960_000))], "over 30 s"),
}


@pytest.mark.parametrize("name", BAD_EVENTS)
def test_a_bad_event_gets_its_error_and_ends_only_its_connection(cafe, name):
    events, cause = BAD_EVENTS[name]
    with bystander(cafe):
        error, end = cafe.wyoming(*events, replies=2)
    assert error.type == "error" and cause in error.data["text"] and end is None


def test_one_stream_too_many():
    with running(limits=Limits(streams=1)) as clients:
        with bystander(clients):
            with clients.vosk() as client:
                assert (client.read()["code"], client.close_code()) == ("busy", 1013)
            assert clients.transcribe(STOP)["code"] == "busy"
            assert clients.wyoming(Describe())[0].type == "info"
            assert clients.health()["streams"] == 1
        until(lambda: not clients.health()["streams"])
        assert clients.transcribe(STOP)["text"] == "stop"


def test_one_connection_too_many():
    with running(limits=Limits(streams=1, connections=2)) as clients:
        address = clients.addresses["tcp"]
        with socket.create_connection(address, WAIT), socket.create_connection(address, WAIT):
            assert clients.wyoming(Describe())[0].data["code"] == "busy"


def test_endless_talk_is_refused_and_endless_silence_is_not():
    with running(limits=Limits(talk=4)) as clients, bystander(clients), clients.vosk() as client:
        client.configure(longest=2)
        assert not client.play(pcm(6)) and [client.turn("stop")["text"] for _ in range(3)] == ["stop"] * 3
        replies = map(client.exchange, chunks(pcm("how are you today " * 5), 6400))
        assert next(reply for reply in replies if "error" in reply)["code"] == "too-long"


def test_a_silent_client_is_let_go():
    with running(limits=Limits(idle=0.1)) as clients, clients.vosk() as client:
        assert (client.read()["code"], client.close_code()) == ("timeout", 1008)
        assert clients.wyoming(Transcribe())[0].data["code"] == "timeout"


def test_a_client_that_reads_nothing_is_dropped(caplog):
    echoed = json.dumps({"config": {"gestures": {"time": 0, "end": 1e6, "target": "x" * 900_000}}, "reset": 1})
    with running(limits=Limits(write=0.3)) as clients, bystander(clients), clients.vosk(max_queue=1) as client:
        with suppress(ConnectionClosed):
            for _ in range(100):
                client.socket.send(STOP)
                client.socket.send(echoed)
        until(lambda: clients.health()["streams"] == 1)
        assert "the error timeout" in caplog.text
        client.socket.close_socket()


def test_pages_of_other_origins_are_refused():
    with running(access=Access(origins=["https://Kiosk.example/"])) as clients:
        for origin in (None, "https://kiosk.example", f"http://{clients.addresses['ws']}"):
            with clients.vosk(origin=origin) as client:
                assert client.exchange('{"eof": 1}')["text"] == ""
        for origin in ("https://other.example", "http://kiosk.example", "null", "http://127.0.0.1:1", "http://["):
            with pytest.raises(InvalidStatus, match="403"), clients.vosk(origin=origin):
                pass
    assert not Access().allows_origin("http://rebound.example:2700", "rebound.example:2700")


def test_the_token_is_needed_on_both_protocols():
    with running(access=Access("secret")) as clients:
        for path, header in [("", "Bearer secret"), ("?token=secret", None)]:
            with clients.vosk(path, additional_headers={"Authorization": header} if header else {}) as client:
                assert client.turn("stop")["text"] == "stop"
        for path in ("", "?token=", "?token=secre", "?token=%ff"):
            with pytest.raises(InvalidStatus, match="401"), clients.vosk(path):
                pass
        assert clients.transcribe(STOP, token="secret")["text"] == "stop"
        for events in (request(STOP), request(STOP)[1:], request(STOP, token=["secret"])):
            assert clients.wyoming(*events)[0].data["code"] == "unauthorized"
        assert clients.health()["status"] == "ok"
    trusting = Access("secret", [ip_network("192.0.2.0/24")])
    assert [trusting.admits(peer, None) for peer in ("192.0.2.7", "192.0.3.7", "::1", "")] == [True] + [False] * 3


@pytest.mark.parametrize("asked", [False, True])
def test_nothing_that_was_said_or_listed_is_logged_unless_asked(caplog, asked):
    caplog.set_level(logging.DEBUG)
    with running(log_results=asked) as clients:
        assert clients.transcribe(pcm(0.4, "a chai", 0.2), lists={"drink": ["chai"]})["text"] == "a chai"
        with clients.vosk(logger=logging.Logger("client")) as client:
            assert "chai" in client.exchange(config(lists={"drink": [{"out": "chai"}]}))["error"]
    assert ("chai" in caplog.text) == asked and "bad-request" in caplog.text


def test_a_failure_of_the_model_tells_the_client_nothing_of_it(cafe, monkeypatch, caplog):
    with bystander(cafe), monkeypatch.context() as patch:
        patch.setattr("tests.live.tones.ToneModel.forward", lambda *_: 1 / 0)
        assert cafe.transcribe(STOP) == {"text": "The service failed. See its log.", "code": "internal"}
    assert "ZeroDivisionError" in caplog.text
