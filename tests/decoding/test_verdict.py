"""Results from made-up log-probs, for a character model and a subword model."""

import numpy as np
import pytest

from k2garb import Grammar, Recognizer
from tests.builders import character_model, log_softmax, speak, subword_model

GRAMMAR = Grammar.from_text("""#JSGF V1.0; grammar test;
public <order> = [can i get] a [(small | large) {size}] <drink> {drink} [with ([soy] milk | sugar) {extra}];
<drink> = latte | mocha | tea | iced tea;
public <erase> = [you can] erase this;
public <lightOn> = turn on the light;
public <lightOff> = turn off the light;
public <stop> = stop;
public <yes> = yes;
public <play> = play <GARBAGE> {song};
public <help> = <GARBAGE> help <GARBAGE>;
public <dial> = dial ((one | two | three) {digit})+;
""")
TALK = "the quick brown fox jumped over my very lazy dog"


@pytest.fixture(scope="module", params=[character_model, subword_model])
def hear(request):
    model = request.param()

    def recognize(text, **settings):
        return Recognizer.from_grammar(GRAMMAR, model, **settings).recognize(speak(model, text))

    recognize.model = model
    return recognize


@pytest.mark.parametrize(
    ("said", "text", "intent", "slots"),
    [
        ("can i get a large latte", None, "order", {"size": "large", "drink": "latte"}),
        ("well let me see a small tea", "GARB a small tea", "order", {"size": "small", "drink": "tea"}),
        (f"{TALK} can i get a mocha {TALK}", "GARB can i get a mocha GARB", "order", {"drink": "mocha"}),
        ("can i get a umm let me think mocha", "can i get a GARB mocha", "order", {"drink": "mocha"}),
        ("turn on the wretched light", "turn on the GARB light", "lightOn", {}),
        ("please stop", "GARB stop", "stop", {}),
        (f"stop . {TALK}", "stop GARB", "stop", {}),
        ("it is not raining in spain . erase this", "GARB erase this", "erase", {}),
        (f"erase this {TALK} stop {TALK}", "erase this GARB", "erase", {}),
        ("play don't stop me now", "play GARB", "play", {"song": "don't stop me now"}),
        ("play yes . stop", "play GARB stop", "play", {"song": "yes"}),
        (f"{TALK} help", "GARB help", "help", {}),
        ("dial two one two", None, "dial", {"digit": ["two", "one", "two"]}),
    ],
)
def test_accepted(hear, said, text, intent, slots):
    result = hear(said)
    assert (result.status, result.reason, result.in_grammar) == ("accepted", None, True)
    assert (result.intent, result.slots) == (intent, slots)
    assert result.text == (text or said)
    assert result.transcript == said.replace(" .", "")
    assert result.confidence > 0.5


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("don't erase this", "negation"),
        ("don't . erase this", "negation"),
        ("i don't want you to . erase this", "negation"),
        ("i do not think it is a good idea to erase this", "negation"),
        ("you can't erase this", "negation"),
        ("do not stop", "negation"),
        ("never help", "negation"),
        ("erase this no wait", "negation"),
        ("erase this never mind", "negation"),
        ("a large no small latte", "negation"),
        ("can i get a latte with no sugar", "negation"),
        ("can i get a latte without sugar", "negation"),
        ("can i get a large uh small latte", "second value"),
        ("can i get a large latte sorry small", "second value"),
        ("can i get a large latte actually make that small if you would be so kind", "second value"),
        ("turn on i mean off the light", "second meaning"),
        ("can i get a latte with oat milk", "unknown value"),
        ("can i get a iced mocha", ""),
        ("can i get a large cappuccino", ""),
        (f"{TALK} yes {TALK}", "low confidence"),
        ("stopped", ""),
        (TALK, ""),
    ],
)
def test_rejected(hear, said, reason):
    result = hear(said)
    assert result.status == "rejected"
    assert result.reason.startswith(reason)
    assert (result.intent, result.slots, result.commands) == (None, {}, [])
    assert result.confidence < 0.5
    assert result.text and result.transcript


def test_a_command_quoted_under_a_wildcard_is_not_obeyed(hear):
    assert hear("play turn on the light").intent in ("play", None)


def test_a_rejected_result_keeps_its_best_guess_apart(hear):
    assert hear("don't erase this").candidate["intent"] == "erase"
    assert hear("don't erase this", reject=False).intent == "erase"


def test_several_commands_have_their_own_times(hear):
    result = hear("erase this . hmm well . a small mocha with soy milk")
    first, second = result.commands
    assert (first.intent, second.slots["extra"], result.intent) == ("erase", "soy milk", "erase")
    assert first.start == pytest.approx(3 * hear.model.frame_shift)
    assert first.end + 2 < second.start < second.end == result.words[-1].end
    assert set(second.slot_confidence) == {"size", "drink", "extra"}
    assert [word.heard for word in result.words if word.word == "GARB"] == ["hmm well"]


@pytest.mark.parametrize("said", ["", ". .", "mm"])
@pytest.mark.parametrize("garbage", [True, False])
def test_silence_is_no_speech(hear, said, garbage):
    result = hear(said, garbage=garbage)
    assert (result.status, result.text, result.commands) == ("no_speech", "", [])


def test_without_garbage_only_sentences_of_the_grammar_come_out(hear):
    recognizer = Recognizer.from_grammar(GRAMMAR, hear.model, garbage=False, reject=False)
    rng = np.random.default_rng(0)
    for result in recognizer.recognize(
        [log_softmax(4 * rng.normal(size=(40, len(hear.model.tokens)))) for _ in range(20)]
    ):
        assert GRAMMAR.match(result.text.split(), result.text.split())


def test_a_worse_match_has_lower_confidence(hear):
    confidences = [hear(f"can i get a large {drink}", threshold=0).confidence for drink in ("latte", "lattu", "lotto")]
    assert confidences == sorted(set(confidences), reverse=True)


def test_dearer_garbage_covers_no_more(hear):
    def covered(penalty):
        words = hear(f"a tea {TALK}", garbage_penalty=penalty, reject=False).words
        return sum(word.end - word.start for word in words if word.word == "GARB")

    assert covered(0.5) >= covered(5) >= covered(50)
    assert covered(50) < 0.1  # No garbage arc is taken, but a word passed over as blank still shows.


def test_a_word_does_not_swallow_its_neighbour(hear):
    model = hear.model
    log_probs = speak(model, "can i get a oat latte")
    begin, end = len(speak(model, "can i get a")), len(speak(model, "can i get a oat"))
    log_probs[begin - 3 : end - 2, model.tokens.spell("a")[0][0]] = -0.9
    result = Recognizer.from_grammar(GRAMMAR, model, reject=False).recognize(log_softmax(log_probs))
    assert result.transcript == "can i get a oat latte"
