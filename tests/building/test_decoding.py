"""Built languages, stored, loaded and searched."""

import numpy as np
import pytest

from k2garb import K2garbError, Language, Recognizer
from k2garb.lm.sentences import Sentences
from tests.builders import character_model, log_softmax, speak, subword_model

MODEL = character_model()
MIXTURE = "--grammar cafe.jsgf --text text.txt"
CLASSES = "--text text.txt --classes slots.yaml --intent order"
ARPA = (
    "\\data\\\nngram 1=9\n\\1-grams:\n"
    + "".join(f"-1 {word}\n" for word in ("<s>", "</s>", "<UNK>", "THE", "The", "NEW_YORK", "21", ",", "++BREATH++"))
    + "\\end\\\n"
)


@pytest.fixture
def built(k2garb):
    def build(options, model=MODEL, **settings):
        k2garb(f"build -o lang {options}")
        return Recognizer.load("lang", model, **settings)

    return build


def either(first, second, lean):
    """Return log-probs of two texts of one length at once. Each letter favours the first by ``lean``."""
    return log_softmax(np.logaddexp(speak(MODEL, first) + lean, speak(MODEL, second)))


@pytest.mark.parametrize(
    "options",
    [MIXTURE, f"{CLASSES} --lm ngram --two-pass --rescore 3", "--grammar cafe.jsgf --preset slm1+g"],
)
def test_every_kind_of_model_decodes_on_every_engine(built, engine, options):
    recognizer = built(options, subword_model(), engine=engine, search_beam=10)
    result = recognizer.recognize(speak(subword_model(), "i want a tea"))
    assert (result.text, result.intent, result.slots["drink"].lower()) == ("i want a tea", "order", "tea")


def test_the_score_in_the_graph_is_the_models(built):
    recognizer = built(
        f"{CLASSES} --lm ngram --order 2 --no-garbage --word-bonus 0 --blank-penalty 0 --lm-scale 1 --nbest 2"
    )
    text = "bring a iced mocha large"
    log_probs = speak(MODEL, text)
    score = recognizer.recognize(log_probs).alternatives[0]["score"] - log_probs.max(axis=1).sum()
    assert score == pytest.approx(recognizer.language.kind.model.score(Sentences.of([text]))[0][0], abs=0.05)


def test_a_mixture_understands_the_sentences_of_its_grammar_and_of_its_labelled_turns(built, write):
    rows = [
        f"bring me a {size} {drink},order,{size},{drink}" for size in ("small", "large") for drink in ("tea", "latte")
    ]
    write("turns.csv", "\n".join(["text,intent,slot.size,slot.drink", *rows]))
    texts = ["i want a small tea", "bring me a large iced mocha please"]
    results = built("--grammar cafe.jsgf --text turns.csv").recognize([speak(MODEL, text) for text in texts])
    assert [(r.transcript, r.intent) for r in results] == [(text, "order") for text in texts]
    assert [r.in_grammar for r in results] == [True, False]
    assert results[1].slots == {"size": "large", "drink": "iced mocha"}


def test_a_mixture_keeps_the_grammars_long_span_constraints(built, write):
    write("far.jsgf", "#JSGF V1.0; public <s> = heat it up to nine | cool it up to none;")
    unsure = either("heat it up to none", "heat it up to nine", 1.0)
    assert built("--grammar far.jsgf").recognize(unsure).text == "heat it up to nine"
    assert built("--grammar far.jsgf --lm ngram").recognize(unsure).text == "heat it up to none"


@pytest.mark.parametrize("options", [MIXTURE, CLASSES])
def test_a_negation_that_the_ngram_knows_is_not_skipped_into_a_command(built, options):
    result = built(options).recognize(speak(MODEL, "i do not want a latte"))
    assert (result.status, result.text) == (
        "rejected",
        "i do not want a latte",
    ) and "negation" in result.reason


def test_a_trigram_rescores_the_bigrams_best(built, write):
    write("far.txt", "heat it nine\ncool it none\n" * 5)
    unsure = either("heat it none", "heat it nine", 0.5)
    assert built("--text far.txt --lm ngram --order 2").recognize(unsure).text == "heat it none"
    recognizer = built("--text far.txt --lm ngram --order 3 --two-pass")
    assert recognizer.language.kind.first_pass.parts[0].ngram.order == 2 and recognizer.language.nbest_needed() == 25
    assert recognizer.recognize(unsure).text == "heat it nine"


@pytest.mark.parametrize("options", [MIXTURE, CLASSES, f"{CLASSES} --lm ngram --two-pass"])
def test_a_list_is_replaced_at_run_time(built, options):
    recognizer = built(options)
    result = recognizer.recognize(speak(MODEL, "bring me a flat white"), lists={"drink": ["Flat White"]})
    assert (result.candidate or result).slots == {"drink": "Flat White"}
    result = recognizer.recognize(speak(MODEL, "i want a latte"), lists={"size": []})
    assert result.slots["drink"].lower() == "latte"
    with pytest.raises(K2garbError, match="no class 'city'"):
        recognizer.language.with_lists({"city": ["rome"]})


@pytest.mark.parametrize("more", ["", "--grammar cafe.jsgf", "--text text.txt"])
def test_an_arpa_models_words_are_spoken_out(built, write, more):
    result = built(f"--arpa {write('lm.arpa', ARPA)} {more}").recognize(speak(MODEL, "the new york twenty one"))
    assert result.text == "the new york twenty one"


def test_a_word_that_cannot_be_spelt_is_named_with_its_line(built, write):
    with pytest.raises(K2garbError, match=r"кофе \(t\.txt:2\)"):
        built(f"--text {write('t.txt', 'a tea' + chr(10) + 'a кофе')}")


def test_a_damaged_language_is_refused(k2garb, write):
    write("lang/language.npz", "PK")
    with pytest.raises(K2garbError, match="damaged"):
        Language.load("lang")


@pytest.mark.parametrize(
    ("line", "options", "slot"),
    [
        ("<builtin.number.1..99>", "", "number"),
        ("twelve", "--class-rule builtin.number.1..99", "number"),
        ("<count>", "--classes count.yaml", "count"),
    ],
)
def test_a_built_in_rule_is_a_class_with_typed_values(built, write, line, options, slot):
    write("count.yaml", "count: <builtin.number.1..99>")
    recognizer = built(f"--text {write('t.txt', f'bring {line} cups')} --intent order {options}")
    assert recognizer.recognize(speak(MODEL, "bring forty two cups")).slots == {slot: 42}


def test_a_word_is_known_if_any_reading_has_it_in_a_member(built, write):
    write("k.yaml", "thing: [right one]\nangle: [one hundred]")
    model = built(f"--text {write('t.txt', 'turn right <angle> <thing>')} --classes k.yaml").language.kind.model
    scores, unknown = model.score(text := Sentences.of(["turn right one hundred", "turn hundred"]))
    assert np.isfinite(scores).all() and text.sentence_of[unknown].tolist() == [1]


def test_a_skipped_word_that_makes_another_value_rejects(built, write):
    write("teas.jsgf", "#JSGF V1.0; grammar t; public <o> = i want a (tea | iced tea | mocha) {drink};")
    result = built("--grammar teas.jsgf").recognize(speak(MODEL, "i want a iced mocha"))
    assert result.status == "rejected" and "iced" in result.unexplained


def test_values_in_other_talk_are_no_command(built):
    said = speak(MODEL, "somebody spilled large iced mocha yesterday")
    assert built("--grammar cafe.jsgf").recognize(said).status == "rejected"
