"""Streams of log-probs."""

import tracemalloc

import numpy as np
import pytest

from k2garb import Grammar, K2garbError, Recognizer
from k2garb.building.build import build_language
from k2garb.building.config import read_config
from k2garb.decoding.decoder import Decoder
from tests.acoustic.tiny import GRAMMAR
from tests.builders import character_model, log_softmax, speak, subword_model
from tests.live.tones import chunks

MODEL = character_model()


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer.from_grammar(GRAMMAR, MODEL)


def frames(*parts, model=MODEL):
    """Return the log-probs of sentences, and of pauses that are given in seconds."""
    blank = speak(model, "")[:1]
    return np.concatenate(
        [speak(model, p)[3:] if isinstance(p, str) else blank.repeat(round(p / model.frame_shift), 0) for p in parts]
    )


def finals(stream, log_probs, size=5):
    return [result for result in stream.run(chunks(log_probs, size)) if not result.partial]


@pytest.mark.parametrize("model", [character_model(), subword_model()])
@pytest.mark.parametrize(
    "text", ["can i get a large latte", "well a tea . with milk", "do not stop", "how are you", ""]
)
def test_any_chunks_give_the_offline_result_exactly(model, text):
    recognizer, rng = Recognizer.from_grammar(GRAMMAR, model), np.random.default_rng(0)
    for after in (0, 0.5, 3):
        clean = frames(2, text, after, model=model)
        log_probs = log_softmax(1.5 * clean + rng.normal(0, 1, clean.shape))
        offline = recognizer.recognize(log_probs)
        for size in (1, 7, 1000):
            (result,) = finals(recognizer.stream(), log_probs, size)
            assert result == offline
            assert offline.to_dict().items() <= result.to_dict().items()


@pytest.mark.parametrize(
    ("text", "options", "seconds", "ended_by"),
    [
        ("a tea", {}, 1.2, "pause"),
        ("a tea", {"pause": 2}, 2.0, "pause"),
        ("a tea with milk please", {}, 0.8, "complete"),
        ("well stop", {}, 0.8, "complete"),
        ("stop", {"complete_pause": None}, 1.2, "pause"),
        ("stop well", {}, 1.2, "pause"),
        ("do not stop", {}, 1.2, "pause"),
    ],
)
def test_a_turn_ends_sooner_only_if_the_grammar_cannot_go_on(recognizer, text, options, seconds, ended_by):
    stream = recognizer.stream(partials=False, **options)
    result = next(stream.run(chunks(frames(1, text, 5), 1)))
    assert (result.ended_by, result.start, result.end) == (ended_by, 1.0, pytest.approx(1 + 0.04 * len(text) - 0.02))
    assert stream.time - result.end == pytest.approx(seconds)


def test_a_wildcard_can_always_go_on():
    grammar = Grammar.from_text("#JSGF V1.0; grammar g; public <note> = note <GARBAGE> {text} [done];")
    stream = Recognizer.from_grammar(grammar, MODEL).stream()
    results = finals(stream, frames("note buy milk", 2, "note buy milk done", 2))
    assert [(r.slots["text"], r.ended_by) for r in results] == [("buy milk", "pause"), ("buy milk", "complete")]


def test_turns_are_timed_from_the_start_of_the_stream(recognizer):
    log_probs = frames(1, "a large", 1.1, "latte", 15, "do not stop", 1.3, "erase this")
    first, silence, second, third = results = finals(recognizer.stream(id="call"), log_probs)
    assert results == finals(recognizer.stream(id="call"), log_probs, len(log_probs))
    assert (first.slots, first.id, third.id) == ({"size": "large", "drink": "latte"}, "call-0000", "call-0003")
    assert (silence.status, silence.ended_by, silence.end - silence.start) == (
        "no_speech",
        "no_input",
        pytest.approx(10),
    )
    assert second.start == second.words[0].start == pytest.approx(17.66)
    assert second.candidate["commands"][0]["end"] == second.end
    assert (third.commands[0].start, third.commands[0].end, third.ended_by) == (third.start, third.end, "end")


def test_partial_results_are_marked_and_cannot_be_acted_on(recognizer):
    *partials, final = recognizer.stream().run(chunks(frames("can i get a tea with milk", 2), 2))
    assert len(partials) > 3
    assert all(p.to_dict()["partial"] and p.status == "rejected" and not p.commands for p in partials)
    assert (partials[-1].candidate["slots"], partials[-1].id, final.partial) == (final.slots, final.id, False)


def test_lists_change_between_turns_even_within_a_chunk(recognizer):
    stream, drinks = recognizer.stream(), []
    for result in stream.run([frames("a large borscht", 2, "a large borscht", 2)]):
        drinks.append(result.slots.get("drink"))
        stream.lists = {"drink": ["Borscht"]}
    assert drinks == [None, "Borscht"]
    with pytest.raises(K2garbError, match="food"):
        stream.lists = {"food": ["cake"]}
    assert stream.lists == {"drink": ["Borscht"]}


def test_endless_talk_is_cut_at_its_widest_gap_and_no_word_is_lost(recognizer):
    log_probs = frames("word " * 20, 0.7, "erase this", 0.7, "word " * 100)
    results = finals(recognizer.stream(longest=6), log_probs)
    assert results == finals(recognizer.stream(longest=6), log_probs, 10_000)
    assert (results[0].ended_by, results[0].intent, results[0].words[-1].word) == ("longest", "erase", "this")
    assert " ".join(result.transcript for result in results).split().count("word") == 120
    assert max(result.end - result.start for result in results) <= 6


def test_a_command_beside_a_cut_is_not_accepted(recognizer):
    log_probs = frames("can i get a large coffee", 0.3, "with sugar please " * 3)
    first = finals(recognizer.stream(longest=1.5), log_probs)[0]
    assert (first.status, first.reason[:9], first.candidate["slots"]["drink"]) == ("rejected", "cut short", "coffee")


def test_memory_is_flat(recognizer):
    stream, minute = recognizer.stream(), frames("a tea", 20, "word " * 190, 2)

    def held_after(minutes):
        for _ in range(minutes):
            for chunk in chunks(minute, 500):
                stream.feed(chunk)
        return tracemalloc.get_traced_memory()[0]

    held_after(1)
    tracemalloc.start()
    early, late = held_after(3), held_after(20)
    tracemalloc.stop()
    assert late < early + minute.nbytes


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        (np.full((20, 30), np.nan), "NaN"),
        (np.zeros((20, 29)), "30 columns"),
        (np.full((20, 30), 1 / 30), "probabilities"),
        (np.zeros(100), "not both"),
        ("order.wav", "cannot be a str"),
    ],
)
def test_a_bad_chunk_is_refused_and_the_stream_goes_on(recognizer, chunk, message):
    stream = recognizer.stream()
    stream.feed(frames("a large"))
    with pytest.raises(K2garbError, match=message):
        stream.feed(chunk)
    assert finals(stream, frames("tea"))[0].text == "a large tea"
    with pytest.raises(K2garbError, match="finished"):
        stream.feed(frames("tea"))


@pytest.mark.parametrize("option", [{"pause": 0}, {"pause": 1200}, {"longest": np.inf}, {"sampling_rate": 16}])
def test_bad_options(recognizer, option):
    with pytest.raises(K2garbError, match="cannot be"):
        recognizer.stream(**option)


def test_a_recording_is_cut_into_turns(recognizer, tmp_path):
    results = recognizer.turns(frames(*[30, "stop", 1.0, "erase this"] * 5))
    assert [[command.intent for command in result.commands] for result in results] == [["stop", "erase"]] * 5
    assert [result.start for result in results] == pytest.approx(30 + 31.64 * np.arange(5))
    assert [result.status for result in recognizer.turns(frames(100))] == ["no_speech"]
    assert [result.status for result in recognizer.turns(tmp_path / "absent.wav")] == ["error"]


def test_states_and_gestures_go_with_their_turns(tmp_path):
    for name, words in {"drink": "tea | coffee", "size": "small | large"}.items():
        (tmp_path / f"{name}.jsgf").write_text(f"#JSGF V1.0; grammar {name}; public <{name}> = {words};")
    (tmp_path / "config.yaml").write_text("lm: grammar\nstates: {drink: drink.jsgf, size: size.jsgf}")
    stream = Recognizer(build_language(read_config(tmp_path / "config.yaml")), MODEL).stream(state="drink")
    stream.add_gestures([{"time": 5.4, "target": "cup"}])
    results = []
    for result in stream.run([frames(1, "tea", 2, "tea", 2, "large", 2)]):
        results.append(result)
        stream.state = "size"
    assert [result.intent for result in results] == ["drink", None, "size"]
    assert [[(g["start"], g["words"]) for g in result.gestures] for result in results] == [[], [], [(5.4, ["large"])]]


def test_a_dropout_spoils_only_its_own_turn(recognizer):
    stream = recognizer.stream(partials=False)
    results = stream.feed(frames(1))
    stream.mark_dropout()  # "do not" may have been lost here.
    results += stream.run([frames("stop", 2, "stop", 2)])
    assert [(result.transcript, result.status) for result in results] == [("stop", "rejected"), ("stop", "accepted")]


def test_many_streams_compile_their_lists_once_each(recognizer, monkeypatch):
    streams = [recognizer.stream(lists={"drink": ["tea", "x" * n]}) for n in range(1, 21)]
    monkeypatch.setattr(Decoder, "__init__", lambda *_, **__: pytest.fail("compiled again"))
    results = [result for chunk in chunks(frames("a tea", 2), 10) for each in streams for result in each.feed(chunk)]
    assert [result.slots for result in results if not result.partial] == [{"drink": "tea"}] * 20
