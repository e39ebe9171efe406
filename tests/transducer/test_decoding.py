"""Whole results, from a transducer that writes as people type."""

import pickle
import re
import string

import numpy as np
import pytest

from k2garb import Grammar, K2garbError, Recognizer
from k2garb.acoustic.languages import MULTILINGUAL_MODEL, default_model
from k2garb.acoustic.transducer.frames import PADDING
from tests.pages import page
from tests.transducer.models import PIECES, Scripted, written

RULES = """
public <on> = turn on the (lamp | fan | van) {device};
public <dim> = dim to (15 | 21 | 50) {level} percent;
public <pay> = pay two thousand dollars;
public <room> = room eight one five;
public <walk> = walk four meters;
public <note> = note GARB {text};
"""


def recognizer(rules=RULES, locale="en", model=None, **settings):
    grammar = Grammar.from_text(f"#JSGF V1.0 UTF-8 {locale};\ngrammar home;\n{rules}")
    return Recognizer.from_grammar(grammar, model or Scripted(), **settings)


@pytest.fixture(scope="module")
def home():
    return recognizer()


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Turn on the Lamp.", "turn on the lamp"),
        ("Dim to 21%.", "dim to twenty one percent"),
        ("dim to 15 %", "dim to fifteen percent"),
        ("Dim to twenty-one percent", "dim to twenty one percent"),
        ("Pay $2,000.", "pay two thousand dollars"),
        ("Room 815.", "room eight one five"),
        ("Walk for metres.", "walk four meters"),
        ("Walk 4 m.", "walk four meters"),
    ],
)
def test_written_forms_are_the_grammars_words(home, text, spoken):
    result, typed = home.recognize(written(text)), home.parse(spoken)
    assert (result.status, result.text, result.intent, result.slots) == ("accepted", spoken, typed.intent, typed.slots)
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times) and all(word.start < word.end for word in result.words)


@pytest.mark.parametrize("text", ["Don't turn on the lamp.", "Turn on the oven.", "Dim to 16%.", "Hello there.", "да"])
def test_other_speech_is_rejected(home, text):
    assert home.recognize(written(text)).status == "rejected"


def test_speech_in_another_language_is_named():
    german = recognizer("public <do> = schalte das licht an;", "de", Scripted(MULTILINGUAL_MODEL))
    english, other = german.recognize([written("Turn on the light in the kitchen."), written("Das Wetter ist gut.")])
    assert english.reason == "another language: the speech seems to be in 'en', and the locale is 'de'"
    assert other.reason == "no command was heard"


def test_side_talk_wildcards_and_silence(home):
    aside, note, silence = home.recognize(
        [written("Nice weather today. _ Turn on the fan."), written("Note buy 2 eggs."), written("_")]
    )
    assert (aside.text, aside.slots) == ("GARB turn on the fan", {"device": "fan"})
    assert aside.commands[0].start == pytest.approx(0.08 * 34, abs=0.1)
    assert note.slots == {"text": "buy two eggs"}
    assert silence.status == "no_speech"


def test_a_close_rival_is_listed_and_lowers_the_confidence(home):
    sure, unsure = (home.recognize(written("turn on the fan", doubt), nbest=2) for doubt in (None, {"f": "v"}))
    assert [each.slots for each in unsure.alternatives] == [{"device": "fan"}, {"device": "van"}]
    assert unsure.alternatives[0].score - unsure.alternatives[1].score == pytest.approx(0.2, abs=0.02)
    assert unsure.confidence < sure.confidence - 0.2


def test_the_grammar_mends_a_doubtful_letter(home):
    result = home.recognize(written("turn on the lamb", {"b": "p"}))
    assert (result.greedy, result.slots) == ("turn on the lamb", {"device": "lamp"})


def test_the_scorer_gives_the_whole_loss_and_the_worst_steps(home):
    frames = written("turn on the bond", {"b": "p"})
    frames[frames[:, PIECES.index("d")] > 0, PIECES.index("y")] = 11
    (hypothesis,), _ = home.in_context().decoder().hypotheses([frames], home.settings)
    assert hypothesis.scorer.mismatch(3, 4, ["pony"]) == pytest.approx((3.2, 3.0), abs=0.01)
    assert hypothesis.scorer.mismatch(3, 4, ["ωμέγα"]) == (np.inf, np.inf)


def test_a_strict_search_gives_the_nearest_sentence():
    assert recognizer(garbage=False, reject=False).recognize(written("turn in she limp")).text == "turn on the lamp"


def test_run_time_lists():
    lights = recognizer("public <on> = turn on the <device>; <device> = lamp;")
    assert lights.recognize(written("Turn on the oven."), lists={"device": ["oven"]}).text == "turn on the oven"


@pytest.mark.parametrize(
    ("locale", "sentence", "text"),
    [
        ("de", "wohnzimmer temperatur auf einundzwanzig", "Wohnzimmertemperatur auf 21."),
        ("de", "garagentor weiss", "Garagen-Tor weiß"),
        ("de", "zahle 2000 euro", "Zahle 2 000 €."),
        ("fr", "ouvre l' armoire", "Ouvre l'armoire."),
    ],
)
def test_other_languages_written_forms(locale, sentence, text):
    assert recognizer(f"public <do> = {sentence};", locale).recognize(written(text)).intent == "do"


def test_a_stream_of_frames_is_cut_into_turns(home):
    frames = written("Turn on the fan. _ _ Dim to 50%. _ _")
    results = list(home.stream().run(np.array_split(frames, 7)))
    assert [result.intent for result in results if not result.partial] == ["on", "dim"]


def test_a_turns_times_leave_out_the_padding(home):
    frames = written("Turn on the fan.")
    padded = np.concatenate([frames[:1]] * 4 + [frames])
    padded[:4, -1] = PADDING
    (plain,), (turn,) = home.turns(frames), home.turns(padded)
    assert (turn.start, turn.end, turn.words) == (plain.start, plain.end, plain.words)


def test_a_short_word_beats_a_path_of_blanks():
    frames = written("on")
    frames[2, [0, PIECES.index("▁on"), PIECES.index("▁the")]] = 13.9, 12, 14
    assert recognizer("public <do> = on;", reject=False).recognize(frames).text == "on"


def test_spelt_letters_are_not_garbage():
    letters = recognizer(f"public <name> = ({' | '.join(string.ascii_lowercase)})+;")
    assert [letters.recognize(written("L E W I S", doubt)).text for doubt in (None, {"W": "V"})] == ["l e w i s"] * 2
    assert letters.recognize(written("M-E-L-V-I-N")).text == "m e l v i n"


def test_a_command_in_another_script_is_read_in_the_grammars():
    switch = recognizer("public <do> = on;")
    near, far = switch.recognize([written("да", {"да": "▁on"}), written("да")])
    assert (near.greedy, near.intent, far.greedy, far.intent) == ("on", "do", "да", None)


def test_it_can_be_pickled(home):
    home.recognize(written("Room 815"))
    assert pickle.loads(pickle.dumps(home)).recognize(written("Room 815")).intent == "room"


@pytest.mark.parametrize(
    "use",
    [
        lambda: recognizer(engine="k2"),
        lambda: recognizer(garbage_model="star"),
        lambda: recognizer().graph,
        lambda: recognizer().lattices(written("room")),
    ],
)
def test_what_only_ctc_has_says_so(use):
    with pytest.raises(K2garbError, match="needs a CTC model, and this is a transducer"):
        use()


def test_log_probs_are_not_taken_for_frames(home):
    result = home.recognize(written("room") - 3)
    assert result.status == "error" and "not this transducer's frames" in result.reason


def test_the_locale_chooses_and_checks_the_model():
    assert (default_model("en-GB"), default_model("pt-BR")) == ("nvidia/parakeet-ctc-0.6b", MULTILINGUAL_MODEL)
    with pytest.raises(K2garbError, match="No default model speaks the locale 'ja'"):
        default_model("ja")
    with pytest.raises(K2garbError, match="locale is 'de', and the model speaks only en"):
        recognizer("public <do> = weiter;", "de", Scripted("nvidia/parakeet-tdt-0.6b-v2"))


def test_the_manuals_hook():
    (example,) = re.findall(r"```python\n(.*?)```", page("transducers.md"), re.DOTALL)
    exec(example, {})
