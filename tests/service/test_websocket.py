"""vosk-server's protocol, with a plain WebSocket client."""

import json
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
import soundfile

from tests.live.tones import RATE, chunks, say
from tests.service.running import meanings, offline, pcm, running

TEA = [("order", {"size": "large", "drink": "tea"})]
SAID = ["can i get a large tea", "erase this", "how are you today", "not a large tea", "a small latte with milk"]


def test_turns_have_the_commands_of_offline_decoding(cafe):
    with cafe.vosk() as client:
        replies = [client.turn(text) for text in SAID]
        last = client.exchange('{"eof" : 1}')
        assert (last["text"], client.close_code()) == ("", 1000)
    expected = [meanings(offline(cafe.service.languages.recognizer, pcm(0.4, text, 1.4))) for text in SAID]
    assert [meanings(*reply["turns"]) for reply in replies] == expected
    assert [reply["text"] for reply in replies] == [SAID[0], SAID[1], "", "", SAID[4]]
    assert [word["word"] for word in replies[1]["result"]] == ["erase", "this"]
    assert replies[1]["result"][0].keys() == {"word", "start", "end", "conf"} and "result" not in replies[2]


def test_reset_and_eof_end_the_turn_and_the_clock_goes_on(cafe):
    with cafe.vosk() as client:
        assert client.exchange('{"reset" : 1}')["turns"][0]["status"] == "no_speech"
        for number, end in enumerate(['{"reset" : 1}', '{"eof":1}']):
            assert not client.play(pcm(0.4, "stop", 0.28))
            (turn,) = client.exchange(end)["turns"]
            assert (turn["id"], turn["intent"], turn["ended_by"]) == (str(number), "stop", "end")
            assert turn["start"] == pytest.approx(number + 0.4, abs=0.1)


def test_one_message_gets_one_reply_however_many_turns_it_ends(cafe):
    with cafe.vosk() as client:
        reply = client.exchange(pcm(0.4, "stop", 1.4, "erase this", 1.4))
    assert (reply["text"], len(reply["turns"])) == ("stop erase this", 2)


@pytest.mark.parametrize(("partials", "count"), [(False, 1), (True, 3)])
def test_partial_results(cafe, partials, count):
    text = "can i get a medium latte with sugar"
    with cafe.vosk() as client:
        client.configure(partials=partials)
        shown = [client.exchange(chunk).get("partial") for chunk in chunks(pcm(0.4, text, 2), 3200)]
    grown = list(dict.fromkeys(filter(None, shown)))
    assert grown[-1] == text and min(len(grown), 3) == count and shown[-1] == ""


@pytest.mark.parametrize(
    ("encoding", "subtype", "rate", "channels"),
    [
        ("mulaw", "ULAW", 8000, 1),
        ("ALAW", "ALAW", 8000, 1),
        ("pcm16", "PCM_16", 44100, 2),
        ("pcm24", "PCM_24", 22050, 1),
        ("float32", "FLOAT", 48000, 2),
        (None, "PCM_16", 32000, 2),
    ],
)
def test_encodings_in_chunks_that_split_samples(cafe, encoding, subtype, rate, channels):
    tones = say(0.4, "a large tea", 1.4, rate=rate)
    hiss = np.random.default_rng(0).normal(0, 0.01, (len(tones), channels))  # It hides the ringing of resampling.
    file, samples = BytesIO(), tones[:, None] + hiss
    soundfile.write(file, samples, rate, subtype, "LITTLE", "RAW" if encoding else "WAV")
    with cafe.vosk() as client:
        if encoding:
            client.configure(sample_rate=float(rate), encoding=encoding, channels=channels)
        (reply,) = client.play(file.getvalue(), 9001)
    assert meanings(*reply["turns"]) == TEA


def test_a_phrase_list_allows_its_phrases_and_their_words_in_any_order(cafe):
    with cafe.vosk() as client:
        client.configure(phrase_list=["zero one two", "Lights on!", "<drink>"], words=0, lang="en")
        replies = [client.turn(text) for text in ("lights on", "two zero one", "a large tea")]
        assert [reply["text"] for reply in replies] == ["lights on", "two zero one", ""]
        assert "result" not in replies[0]
        client.configure(phrase_list=["yes", "[unk]"])
        assert [client.turn(text)["text"] for text in ("yes", "a large tea")] == ["yes", "[unk]"]
        client.configure(phrase_list=None)
        assert client.turn("a large tea")["text"] == "a large tea"


def test_the_first_alternative_is_the_verified_text(cafe):
    with cafe.vosk() as client:
        client.configure(max_alternatives=5)
        good, bad = (client.turn(text)["alternatives"] for text in ("a large tea", "not a large tea"))
    assert good[0]["text"] == "a large tea" and good[0]["confidence"] == max(each["confidence"] for each in good)
    assert [each["text"] for each in bad] == [""]


def test_lists_and_gestures_change_for_each_turn(cafe):
    with cafe.vosk() as client:
        client.configure(lists={"drink": {"chai": 7}}, gestures=[{"start": 0.9, "target": "cup"}])
        (first,) = client.turn("erase this")["turns"]
        assert [(each["target"], each["words"]) for each in first["gestures"]] == [("cup", ["this"])]
        assert [client.turn(text)["turns"][0]["slots"] for text in ("a chai", "a tea")] == [{"drink": 7}, {}]
        client.configure(lists=None, gestures={"time": 9.5, "target": "pot"})
        (last,) = client.turn("a large tea")["turns"]
        assert meanings(last) == TEA and [each["target"] for each in last["gestures"]] == ["pot"]


def test_streams_at_once_never_see_each_others_lists(cafe):
    drinks = ["chai", "mocha", "juice", "water", "lemonade", "cider"]

    def order(number):
        with cafe.vosk() as client:
            client.configure(lists={"drink": [drinks[number]]})
            replies = [client.turn(f"a {drinks[number - back]}") for back in (0, 1)]
        assert drinks[number - 2] not in json.dumps(replies)
        return [reply["text"] for reply in replies]

    with ThreadPoolExecutor(len(drinks)) as pool:
        assert list(pool.map(order, range(len(drinks)))) == [[f"a {drink}", ""] for drink in drinks]


def test_the_fallback_is_the_models_transcript_and_silence_is_reported_on_request():
    with running(fallback=True) as clients, clients.vosk() as client:
        client.configure(no_input=3, sample_rate=RATE)
        reply = client.turn("how are you today")
        assert (reply["text"], reply["turns"][0]["status"]) == ("how are you today", "rejected")
        (silence,) = client.play(pcm(3.4))
        assert (silence["text"], silence["turns"][0]["ended_by"]) == ("", "no_input")
