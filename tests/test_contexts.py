"""Dialogue states, lists and gestures at run time."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import k2garb.recognizer
from k2garb import K2garbError, Recognizer
from k2garb.cli.main import main
from k2garb.inputs.inputs import ManifestCut
from k2garb.inputs.posteriors import store_posteriors
from tests.builders import character_model, speak

MODEL = character_model()
GRAMMAR = """#JSGF V1.0; grammar room;
public <colour> = (red | green) {colour};
public <call> = call <name> {name};
public <move> = move this there;
public <back> = go back;
public <yes> = yes;
<name> = anna | bob;"""
CONFIG = """grammar: room.jsgf
lm: grammar
global: {rules: [back]}
states: {paint: {rules: [colour]}, paint+pen: {rules: [move]}, phone: {rules: [call]}, ask: {rules: ['yes']}}
"""


@pytest.fixture(scope="module")
def lang(tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    (folder / "room.jsgf").write_text(GRAMMAR)
    (folder / "room.yaml").write_text(CONFIG)
    built = CliRunner().invoke(main, ["build", str(folder / "room.yaml"), "-o", str(folder / "lang")])
    assert built.exit_code == 0, built.output
    return folder / "lang"


@pytest.fixture(scope="module")
def recognizer(lang):
    return Recognizer.load(lang, MODEL)


def cut(folder, id, text, **custom):
    log_probs = speak(MODEL, text)
    span = {"start": 0.0, "duration": len(log_probs) * MODEL.frame_shift, "channel": 0}
    turn = {"id": id, "recording_id": id, **span, "custom": custom}
    return store_posteriors({"id": id, **span, "supervisions": [turn], "type": "MonoCut"}, log_probs, MODEL, folder)


@pytest.mark.parametrize(
    ("state", "text", "intent"),
    [
        ("paint", "green", "colour"),
        ("paint", "call anna", None),
        ("paint", "go back", "back"),
        ("phone", "call anna", "call"),
        (None, "green", "colour"),
    ],
)
def test_a_state_has_its_own_commands_and_the_global_ones(recognizer, state, text, intent):
    assert recognizer.recognize(speak(MODEL, text), state=state).intent == intent


def test_one_batch_mixes_states(recognizer):
    results = recognizer.recognize([speak(MODEL, "call bob")] * 3, state=["phone", "paint", None])
    assert [(result.id, result.intent) for result in results] == [("0", "call"), ("1", None), ("2", "call")]


@pytest.mark.parametrize("context", [{"state": ["paint"]}, {"gestures": [{"start": 0}]}])
def test_contexts_must_match_the_batch(recognizer, context):
    with pytest.raises(K2garbError, match="one entry for each input"):
        recognizer.recognize([speak(MODEL, "red")] * 2, **context)


def test_gestures_choose_the_pen_state_and_carry_their_words(recognizer):
    said = speak(MODEL, "move this there")
    gestures = [{"start": 0.3, "end": 0.35, "target": "door"}, {"time": 0.55, "target": "wall"}]
    assert recognizer.recognize(said, state="paint").intent is None
    result = recognizer.recognize(said, state="paint", gestures=gestures)
    assert result.intent == "move"
    assert [(each["target"], each["words"]) for each in result.gestures] == [("door", ["this"]), ("wall", ["there"])]


def test_a_cuts_own_context_counts_unless_the_caller_gives_one(recognizer, tmp_path):
    line = cut(tmp_path, "a", "move this there", state="paint", gestures=[{"time": 0.3, "target": "door"}])
    own = recognizer.recognize(ManifestCut("a", line))
    assert (own.intent, own.gestures[0]["words"]) == ("move", ["this"])
    assert recognizer.recognize(ManifestCut("a", line), state="phone").intent is None
    assert recognizer.recognize(ManifestCut("a", line), gestures=[]).intent is None


@pytest.mark.parametrize(("options", "intents"), [([], ["call", None]), (["--state", "phone"], ["call", "call"])])
def test_decode_uses_states(lang, tmp_path, options, intents):
    lines = [cut(tmp_path, state, "call bob", state=state) for state in ("phone", "paint")]
    (tmp_path / "cuts.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (tmp_path / "tokens.txt").write_text("\n".join(MODEL.tokens.symbols))
    model = ["--tokens", str(tmp_path / "tokens.txt"), "--frame-shift", "0.02"]
    done = CliRunner().invoke(main, ["decode", str(tmp_path / "cuts.jsonl"), "--lang", str(lang), *model, *options])
    assert [json.loads(line)["intent"] for line in done.stdout.splitlines()] == intents


def test_threads_with_their_own_states_and_lists_do_not_meet(recognizer):
    names = ["carol", "dimitri", "eve", "farouk"] * 10

    def heard(name):
        own = recognizer.recognize(speak(MODEL, f"call {name}"), state="phone", lists={"name": [name]})
        return own.slots, recognizer.recognize(speak(MODEL, "call anna"), state="phone").slots

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(heard, names)) == [({"name": name}, {"name": "anna"}) for name in names]


@pytest.mark.parametrize(
    ("text", "intent"), [("yes that looks good", "yes"), ("he said yes to that", None), ("yes but not that", None)]
)
def test_an_expected_answer_may_have_only_a_harmless_remark_after_it(recognizer, text, intent):
    assert recognizer.recognize(speak(MODEL, text), state="ask").intent == intent


def test_typed_text_is_understood_in_its_context(recognizer):
    result = recognizer.parse("Call Eve, please.", state="phone", lists={"name": ["Eve"]})
    assert (result.slots, result.state) == ({"name": "Eve"}, "phone")
    assert recognizer.parse("Call Anna.", state="paint").status == "rejected"


@pytest.fixture
def compiled(monkeypatch):
    """The languages that have been compiled, in order."""
    languages, decoder = [], k2garb.recognizer.CtcDecoder
    monkeypatch.setattr(k2garb.recognizer, "CtcDecoder", lambda *given: languages.append(given[0]) or decoder(*given))
    return languages


def test_a_state_is_compiled_at_its_first_use_and_only_then(lang, compiled):
    recognizer = Recognizer.load(lang, MODEL, state="paint")
    recognizer.recognize([speak(MODEL, "red")] * 3, state=[None, "phone", "phone"])
    recognizer.recognize(speak(MODEL, "red"), state="phone")
    assert compiled == [recognizer.language.for_state(name) for name in ("paint", "phone")]


def test_a_context_that_is_held_is_never_compiled_again(lang, compiled, monkeypatch):
    monkeypatch.setattr("k2garb.decoding.cache._LISTS_KEPT", 1)
    recognizer, names = Recognizer.load(lang, MODEL), ["carol", "dimitri", "eve"]
    contexts = {name: recognizer.in_context("phone", {"name": [name]}) for name in names}
    for name, context in contexts.items():
        said = speak(MODEL, f"call {name}")
        assert context.recognize(said) == recognizer.recognize(said, state="phone", lists={"name": [name]})
        assert context.recognize(said).slots == {"name": name}
    assert len(compiled) == 1 + len(names)


def test_a_result_names_the_state_that_was_searched(recognizer):
    tap = [{"time": 0.1}]
    results = recognizer.recognize(
        [speak(MODEL, "go back")] * 4, state=[None, "paint", "paint", "phone"], gestures=[tap, None, tap, tap]
    )
    assert [result.state for result in results] == [None, "paint", "paint+pen", "phone"]


def test_a_lists_values_come_back_as_they_were_given(recognizer):
    said, nested = speak(MODEL, "call eve"), {"line": 1}
    for value in (1, True, 1.0, "1", [1], [True], nested, {"line": True}):
        assert repr(recognizer.recognize(said, lists={"name": {"eve": value}}).slots["name"]) == repr(value)
    nested["line"] = 2
    assert recognizer.recognize(said, lists={"name": {"eve": {"line": 1}}}).slots == {"name": {"line": 1}}


@pytest.mark.parametrize("lists", [{"name": "eve"}, {"name": 3}, ["eve"]])
def test_lists_of_the_wrong_form_are_refused(recognizer, lists):
    with pytest.raises(K2garbError, match="list"):
        recognizer.recognize(speak(MODEL, "call eve"), lists=lists)


def test_a_used_recognizer_can_be_pickled(recognizer):
    said, context = speak(MODEL, "call eve"), {"state": "phone", "lists": {"name": ["eve"]}}
    expected = recognizer.recognize(said, **context)
    assert pickle.loads(pickle.dumps(recognizer)).recognize(said, **context) == expected


def test_a_callers_unknown_state_is_raised_and_a_cuts_is_its_own_error(recognizer, tmp_path):
    with pytest.raises(K2garbError, match="no dialogue state 'phnoe'"):
        recognizer.recognize([speak(MODEL, "call bob")], state=["phnoe"])
    cuts = [ManifestCut(state, cut(tmp_path, state, "call bob", state=state)) for state in ("phnoe", "phone")]
    assert [result.status for result in recognizer.recognize(cuts)] == ["error", "accepted"]


def test_other_settings_share_the_graph_unless_they_change_it(recognizer):
    strict, plain = recognizer.with_settings(threshold=1.0), recognizer.with_settings(garbage=False)
    assert strict.graph is recognizer.graph and plain.graph.fsa.num_arcs < recognizer.graph.fsa.num_arcs
    said = speak(MODEL, "call bob")
    assert (strict.recognize(said).status, recognizer.recognize(said).status) == ("rejected", "accepted")


def test_an_empty_state_never_enables_every_command(lang, recognizer):
    said = speak(MODEL, "call anna")
    for use in (
        lambda: Recognizer.load(lang, MODEL, state=""),
        lambda: recognizer.recognize(said, state=""),
        lambda: recognizer.recognize([said, said], state=["phone", ""]),
        lambda: recognizer.parse("call anna", state=""),
        lambda: recognizer.stream(state=""),
    ):
        with pytest.raises(K2garbError, match="name is empty"):
            use()
