"""The words of a result, where the best path does not account for what was heard."""

import numpy as np
import pytest

from k2garb import Grammar, Recognizer
from k2garb.building.build import build_language
from k2garb.building.config import Config
from tests.builders import character_model, log_softmax, speak, subword_model

GRAMMAR = Grammar.from_text("""#JSGF V1.0; grammar robot;
public <move> = move (forward | east) {direction} [two feet]; public <look> = look at the (wall | door) {target};""")
MODEL = character_model()


def hear(log_probs, **settings):
    return Recognizer(build_language(Config(), GRAMMAR), MODEL, **settings).recognize(log_probs)


@pytest.mark.parametrize(
    ("said", "forced", "shown"),
    [
        ("the well two feet", "the wall two feet", "the GARB two feet"),
        ("feet at least", "feet at east", "feet at GARB"),
    ],
)
def test_a_clear_unknown_word_is_not_shown_as_a_known_one(said, forced, shown):
    assert hear(speak(MODEL, said), garbage=False).text == forced
    result = hear(speak(MODEL, said))
    assert (result.text, result.transcript) == (shown, said)


def test_an_unclear_word_is_mended_even_outside_the_grammar():
    assert hear(speak(MODEL, "the wall two feet at forwerd", margin=5)).transcript == "the wall two feet at forward"


def test_a_clear_word_is_not_altered_to_make_a_sentence_of_the_grammar():
    result = hear(speak(MODEL, "look at the well"))
    assert (result.status, result.text, result.transcript) == ("rejected", "look at the GARB", "look at the well")


@pytest.mark.parametrize("model", [MODEL, subword_model()])
def test_a_word_passed_over_as_blank_is_garbage(model):
    logits = speak(model, "move forward maybe two feet")
    before, after = len(speak(model, "move forward")), len(speak(model, "move forward maybe"))
    blank = logits[before:after, model.tokens.blank]
    blank[:] = np.maximum(blank, -2)
    log_probs = log_softmax(logits)
    result = Recognizer.from_grammar(GRAMMAR, model, blank_penalty=0).recognize(log_probs)
    assert (result.text, result.transcript) == ("move forward GARB two feet", "move forward maybe two feet")
    assert before * model.frame_shift <= result.words[2].start < result.words[2].end <= after * model.frame_shift
    assert Recognizer.from_grammar(GRAMMAR, model, garbage=False).recognize(log_probs).text == "move forward two feet"


def test_a_pause_ends_a_word_that_has_no_separator():
    log_probs = speak(MODEL, "move east . look at the door")
    separators = np.flatnonzero(log_probs.argmax(1) == MODEL.tokens.separator)
    log_probs[separators[1]] = log_probs[0]
    result = Recognizer.from_grammar(GRAMMAR, MODEL).recognize(log_probs)
    assert [command.intent for command in result.commands] == ["move", "look"]


def test_garbage_alone_is_no_command_of_a_language_with_one_intent(tmp_path):
    (tmp_path / "text.txt").write_text("move east\nmove forward\n")
    recognizer = Recognizer(build_language(Config(text=(tmp_path / "text.txt",), intent="move")), MODEL)
    assert [recognizer.recognize(speak(MODEL, said)).intent for said in ("move east", "judging lynx")] == ["move", None]
