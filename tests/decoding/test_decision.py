"""Results from made-up log-probs, for a character model and a subword model."""

import numpy as np
import pytest

from k2garb import Grammar, Language, Recognizer, Settings
from k2garb.decoding.text import parse_text
from tests.builders import character_model, log_softmax, speak, subword_model

GRAMMAR = Grammar.from_text("""#JSGF V1.0; grammar cafe;
public <order> = [can i get] a [(small | large) {size}] <drink> {drink} [with ([soy] milk | sugar) {extra}];
<drink> = latte | mocha | tea | iced tea;
public <erase> = [you can] erase this;
public <lightOn> = turn on the light;
public <lightOff> = turn off the light;
public <stop> = stop;
public <yes> = yes;
public <play> = play <GARBAGE> {song};
public <help> = <GARBAGE> help <GARBAGE>;
public <lock> = lock the door;
public <code> = code <builtin.digits.3..3> {code};
public <number> = <builtin.number.1..99> {number};
""")
TALK = "the quick brown fox jumped over my very lazy dog"


@pytest.fixture(scope="module", params=[character_model, subword_model])
def recognize(request):
    model = request.param()

    def run(text, **settings):
        return Recognizer.from_grammar(GRAMMAR, model, **settings).recognize(speak(model, text))

    run.model = model
    return run


LATTE = "order", {"size": "large", "drink": "latte"}
ACCEPTED = [
    ("can i get a large latte", LATTE),
    ("could i have a large latte", LATTE),
    ("well let me see a large latte for me thanks", LATTE),
    ("can i get a umm let me think large latte", LATTE),
    ("hey jarvis i need you to erase this if you don't mind", ("erase", {})),
    ("no problem erase this", ("erase", {})),
    ("cafe erase erase this", ("erase", {})),
    ("please stop", ("stop", {})),
    ("turn on my light", ("lightOn", {})),
    (f"{TALK} . can i get a large latte . {TALK}", LATTE),
    ("it is not raining in spain . erase this . we have no milk left by the way", ("erase", {})),
    (f"erase this . {TALK} stop {TALK}", ("erase", {})),
    ("can i get a . large . latte", LATTE),
    ("play don't stop me now", ("play", {"song": "don't stop me now"})),
    (f"play yesterday . {TALK}", ("play", {"song": "yesterday"})),
    (f"{TALK} help", ("help", {})),
    ("code two one two", ("code", {"code": "212"})),
    ("a small no large latte", LATTE),
    ("can i get a small latte sorry large", LATTE),
    ("can i get a small latte . actually make that large if you would be so kind", LATTE),
    ("can i get a smol i mean can i get a large latte", LATTE),
    ("turn on i mean off the light", ("lightOff", {})),
    ("turn on the light actually turn off the light", ("lightOff", {})),
    (f"{TALK} . and a cat . erase this", ("erase", {})),
    ("erase this no lock the door", ("lock", {})),
    ("play jazz please", ("play", {"song": "jazz"})),
    ("play i will not lock the door", ("play", {"song": "i will not lock the door"})),
    ("erase this . that is not my cup", ("erase", {})),
    ("fifty no sixty", ("number", {"number": 60})),
    ("d'you think you could lock the um the door much obliged", ("lock", {})),
    ("stop stop stop", ("stop", {})),
    ("lock the door lock the door", ("lock", {})),
]
REJECTED = [
    ("don't erase this", "negation", "don't"),
    ("don't . erase this", "negation", "don't"),
    ("i don't want you to . erase this", "negation", "don't"),
    ("you can't erase this", "negation", "can't"),
    ("do not stop", "negation", "not"),
    ("never help", "negation", None),
    ("erase this no wait", "negation", "no"),
    ("erase this . never mind", "negation", "never"),
    ("erase this . cancel that", "extra words", "cancel"),
    ("can i get a latte with no sugar", "", None),
    ("can i get a latte with milk no sugar", "", None),
    ("can i get a latte without sugar", "negation", "without"),
    ("did you turn on the light", "extra words", "did"),
    ("turn on the light in ten minutes", "", None),
    ("turn on the light . except upstairs", "extra words", "except"),
    ("turn on the garage light", "extra words", "garage"),
    ("can i get a large uh small latte", "", None),
    ("can i get a latte with oat milk", "extra words", "oat"),
    ("can i get a large cappuccino", "", None),
    ("unlock the door", "", None),
    ("code one two", "", None),
    ("code one two three four", "", None),
    ("code one two three oh", "", None),
    ("code one two three . oh four", "", None),
    ("two hundred", "extra words", "hundred"),
    ("fifty five no six", "", None),
    ("a large latte with milk no a small latte", "", None),
    ("lock the door and fifty", "extra words", None),
    ("play", "", None),
    ("play um", "", None),
    ("lock the door no wait fifty", "", None),
    ("play rock i mean jazz", "self-correction", None),
    ("in the garage . turn on the light", "extra words", "garage"),
    ("code one two three . four", "", None),
    ("play jazz . cancel that", "negation", None),
    ("lock the door . um . cancel that", "", None),
    ("don't . um . lock the door", "negation", "don't"),
    ("did you . lock the door", "extra words", "did"),
    ("turn on the light . upstairs", "extra words", "upstairs"),
    ("turn on the light . not the light the fan", "negation", "not"),
    ("turn on the light . turn off the light instead", "", None),
    ("i will lock the door", "extra words", "will"),
    ("code one two three no five six", "", None),
    ("code oh one two three", "", None),
    (f"{TALK} yes {TALK}", "extra words", "fox"),
    ("stopped", "", None),
    (TALK, "", None),
]


@pytest.fixture(scope="module", params=["spoken", "typed"])
def understand(request, recognize):
    if request.param == "spoken":
        return recognize
    language = Language.from_grammar(GRAMMAR)
    return lambda text, **settings: parse_text(language, text, Settings().updated(settings))


@pytest.mark.parametrize(("said", "command"), ACCEPTED)
def test_accepted(understand, said, command):
    result = understand(said)
    assert (result.status, result.reason, result.in_grammar, result.unexplained) == ("accepted", None, True, [])
    assert [(each.intent, each.slots) for each in result.commands] == [command]
    assert result.transcript == result.greedy == said.replace(" .", "")
    assert result.confidence > 0.5


@pytest.mark.parametrize(("said", "reason", "unexplained"), REJECTED)
def test_rejected(understand, said, reason, unexplained):
    result = understand(said)
    assert result.status == "rejected"
    assert (result.intent, result.slots, result.commands) == (None, {}, [])
    assert result.confidence < 0.5
    assert result.transcript == said.replace(" .", "")
    if result.candidate:
        assert result.reason.startswith(reason)
        assert unexplained is None or unexplained in result.unexplained


@pytest.mark.parametrize(
    ("said", "extra_words", "intent"),
    [
        ("erase this", "none", "erase"),
        ("please erase this", "none", None),
        (f"erase this . {TALK}", "none", None),
        (f"{TALK} stop {TALK}", "any", "stop"),
        ("i said stop it", {"stop": "any"}, "stop"),
        ("i said erase this one", {"stop": "any"}, None),
    ],
)
def test_extra_words_may_be_none_or_any(understand, said, extra_words, intent):
    result = understand(said, extra_words=extra_words)
    assert result.intent == intent
    assert result.text == understand(said).text


def test_a_user_adds_a_wake_word(understand):
    assert understand("hey zanzibar erase this").intent is None
    assert understand("hey zanzibar erase this", harmless_words=["Hey Zanzibar"]).intent == "erase"


def test_a_grammars_word_is_no_part_of_a_longer_one(recognize):
    for said, extra_words in (("unlock the door", "harmless"), ("unlock the door", "any"), ("unstoppable", "any")):
        result = recognize(said, extra_words=extra_words)
        assert result.status == "rejected"
        assert not {"lock", "stop"} & set(result.text.split())


def test_homophones_are_equal(recognize):
    assert recognize("code won to for").slots == {"code": "124"}


def test_english_rules_stay_out_of_other_locales(recognize):
    grammar = Grammar.from_text("#JSGF V1.0 UTF-8 eo; grammar g; public <on> = lumo no [salono] {room};")
    recognizer = Recognizer.from_grammar(grammar, recognize.model)
    said = ["lumo no salono", "please lumo no salono", "lumo no salono . mi petas ne faru tion nun"]
    assert [recognizer.recognize(speak(recognize.model, text)).intent for text in said] == ["on", None, None]


def test_recalibration_moves_every_confidence(recognize):
    plain, lowered = (recognize("a large latte", confidence_shift=shift, threshold=0).commands[0] for shift in (0, -9))
    assert lowered.confidence < 0.5 < plain.confidence
    assert lowered.slot_confidence["size"] < plain.slot_confidence["size"]


def test_a_command_quoted_under_a_wildcard_is_not_obeyed(recognize):
    assert recognize("play turn on the light").intent in ("play", None)


def test_a_rejected_result_keeps_its_best_guess_apart(recognize):
    assert recognize("don't erase this").candidate["intent"] == "erase"
    assert recognize("don't erase this", reject=False).intent == "erase"


def test_several_commands_have_their_own_times(recognize):
    result = recognize("erase this . hmm well . a small mocha with soy milk")
    first, second = result.commands
    assert (first.intent, second.slots["extra"], result.intent) == ("erase", "soy milk", "erase")
    assert first.start == pytest.approx(3 * recognize.model.frame_shift)
    assert first.end + 2 < second.start < second.end == result.words[-1].end
    assert set(second.slot_confidence) == {"size", "drink", "extra"}
    assert [word.heard for word in result.words if word.word == "GARB"] == ["hmm well"]


@pytest.mark.parametrize("said", ["", ". .", "mm"])
@pytest.mark.parametrize("garbage", [True, False])
def test_silence_is_no_speech(recognize, said, garbage):
    result = recognize(said, garbage=garbage)
    assert (result.status, result.text, result.commands) == ("no_speech", "", [])


def test_without_garbage_only_sentences_of_the_grammar_come_out(recognize):
    recognizer = Recognizer.from_grammar(GRAMMAR, recognize.model, garbage=False, reject=False)
    rng = np.random.default_rng(0)
    noise = [log_softmax(4 * rng.normal(size=(40, len(recognize.model.tokens)))) for _ in range(20)]
    for result in recognizer.recognize(noise):
        assert GRAMMAR.match(result.text.split(), result.text.split())


def test_a_worse_match_has_lower_confidence(recognize):
    drinks = ("latte", "lattu", "lotto")
    confidences = [recognize(f"can i get a large {drink}", threshold=0).confidence for drink in drinks]
    assert confidences == sorted(set(confidences), reverse=True)


def test_talk_is_garbage_even_where_the_search_forced_words_on_it(recognize):
    def covered(penalty):
        result = recognize(f"stop . {TALK}", garbage_penalty=penalty, reject=False)
        return result.text.split()[-1], result.transcript

    assert covered(0.5) == covered(50) == ("GARB", f"stop {TALK}")


def test_a_word_does_not_swallow_its_neighbour(recognize):
    model = recognize.model
    log_probs = speak(model, "can i get a hot latte")
    begin, end = len(speak(model, "can i get a")), len(speak(model, "can i get a hot"))
    log_probs[begin - 3 : end - 2, model.tokens.spell("a")[0][0]] = -3
    result = Recognizer.from_grammar(GRAMMAR, model, reject=False).recognize(log_softmax(log_probs))
    assert result.transcript == "can i get a hot latte"


def test_a_repeated_number_is_no_stutter(recognize):
    grammar = Grammar.from_text("#JSGF V1.0; grammar g; public <open> = code one two three;")
    result = Recognizer.from_grammar(grammar, recognize.model).recognize(
        speak(recognize.model, "code one two three three")
    )
    assert (result.status, result.unexplained) == ("rejected", ["three"])


@pytest.mark.parametrize(("talk", "intent"), [(TALK, "order"), (f"{TALK} and said", None), ("the fox", None)])
def test_a_shorter_pause_parts_long_talk_from_a_request(recognize, talk, intent):
    model = recognize.model
    before, command = speak(model, talk), speak(model, "can i get a large latte")
    gap = np.repeat(before[:1], round(0.16 / model.frame_shift), axis=0)
    assert Recognizer.from_grammar(GRAMMAR, model).recognize(np.concatenate([before, gap, command])).intent == intent


@pytest.mark.parametrize(
    "said",
    [
        "lock the door . once we have all left the house",
        "as soon as the cat has come back in . lock the door",
        "lock the door . here she comes now don't bother",
        "lock the door . no tell you what turn off the light in there",
        "no need to lock the door",
        "well yes and no",
    ],
)
def test_a_condition_or_a_late_retraction_rejects_the_command(said):
    grammar = Grammar.from_text(
        "#JSGF V1.0; grammar g; public <lock> = lock the door; public <off> = turn off the light; public <no> = no;"
    )
    model = character_model()
    assert Recognizer.from_grammar(grammar, model).recognize(speak(model, said)).status == "rejected"


def test_a_faint_negation_is_never_taken_for_noise(recognize):
    model = recognize.model
    log_probs = speak(model, "don't erase this")
    log_probs[: len(speak(model, "don't")), model.tokens.blank] = -0.5
    result = Recognizer.from_grammar(GRAMMAR, model).recognize(log_softmax(log_probs))
    assert result.greedy.startswith("do") and result.status == "rejected"


def test_a_question_is_not_taken_for_a_misheard_request(recognize):
    assert recognize("could i lock the door").status == "accepted"
    said = "should i lock the door"
    result = Recognizer.from_grammar(GRAMMAR, recognize.model).recognize(speak(recognize.model, said, margin=5))
    assert result.status == "rejected"
