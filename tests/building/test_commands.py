import json
import subprocess
import sys
from pathlib import Path

import pytest

from k2garb import Language


def ppl(k2garb, arguments):
    return json.loads(k2garb(f"lm ppl {arguments} --json"))


@pytest.mark.parametrize(
    ("preset", "smoothing", "garbage"),
    [("slm1", "absolute", None), ("SLM1+G", "absolute", 0.05), ("slm2", "katz", None)],
)
@pytest.mark.parametrize("more", ["", "--sample 2000 --max-words 14"])
def test_presets_are_the_papers_bigrams(k2garb, preset, smoothing, garbage, more):
    (part,) = json.loads(k2garb(f"build -o lang --grammar cafe.jsgf --preset {preset} {more} --json"))["parts"]
    assert (part["order"], part["smoothing"]) == (2, smoothing)
    assert part.get("garbage_probability") == (garbage and pytest.approx(garbage, rel=1e-4))
    settings = Language.load("lang").settings
    assert not settings.garbage and not settings.reject


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("--grammar cafe.jsgf --preset slm1+g --garbage-ratio 10", 1 / 12),
        ("--grammar cafe.jsgf --preset slm1+g --garbage-at phrases", 0.05),
        ("--text text.txt --smoothing absolute --garbage-probability 0.2", 0.2),
    ],
)
def test_the_share_of_garbage(k2garb, options, wanted):
    report = json.loads(k2garb(f"build -o lang {options} --json"))
    assert report["parts"][0]["garbage_probability"] == pytest.approx(wanted, rel=1e-3)


def test_pauses_and_words_outside_the_vocabulary_train_garbages_contexts(k2garb, write):
    write("talk.txt", "to um er rome\nto blah rome\nrome\n")
    write("vocab.txt", "to\nrome\nparis\num\ner\n")
    k2garb("build -o lang --text talk.txt --vocab vocab.txt --garbage-from-text --lm ngram --order 2 --smoothing wb")
    ngram = Language.load("lang").kind.model.parts[0].ngram
    assert "blah" not in ngram.words and ngram.log10("paris") > -3
    assert ngram.log10("GARB", ["to"]) > -0.3 > -0.8 > ngram.log10("GARB", ["GARB"])


def test_a_build_says_what_it_chose(k2garb):
    said = k2garb("build -o lang --grammar cafe.jsgf --text text.txt")
    assert all(fact in said for fact in ("n-gram of order", "classes size drink", "the grammar", "cross-validation"))


def test_a_configuration_says_what_the_options_do_and_they_override_it(k2garb, write):
    write(
        "conf/c.yaml",
        "grammar: ../cafe.jsgf\ntext: [../text.txt]\nlm: ngram\norder: 3\nclass-rules: drink\n"
        "classes: {size: [small, large]}\nlists: {drink: drinks.txt}\ngarbage: no\nsettings: {lm_scale: 5e-1}\n",
    )
    write("conf/drinks.txt", "tea\nChai\n")
    k2garb("build conf/c.yaml -o lang --order 2 --word-bonus 1")
    language = Language.load("lang")
    assert language.report["parts"][0]["order"] == 2 and set(language.kind.model.classes) == {"<drink>", "<size>"}
    assert (language.settings.garbage, language.settings.lm_scale, language.settings.word_bonus) == (
        False,
        0.5,
        1,
    )
    assert language.grammar.match(["i", "want", "a", "chai"]).slots == {"drink": "Chai"}


@pytest.mark.parametrize("classes", ["", "--classes slots.yaml"])
def test_a_model_scores_the_same_as_arpa_and_when_built_from_that(k2garb, classes):
    k2garb(f"build -o lang --text text.txt --lm ngram {classes}")
    k2garb("lm arpa lang -o lm.arpa.gz")
    classes = classes and "--classes lm.classes"
    k2garb(f"build -o again --arpa lm.arpa.gz {classes}")
    wanted = ppl(k2garb, "lang text.txt")
    assert (wanted["words"], wanted["oov"]) == (38, 0)
    assert ppl(k2garb, f"lm.arpa.gz text.txt {classes}") == pytest.approx(wanted, rel=1e-5)
    assert ppl(k2garb, "again text.txt") == pytest.approx(wanted, rel=1e-5)


def test_an_arpa_models_words_are_matched_as_written_or_in_any_case(k2garb, write, shared):
    write("t.txt", "looking on a little more loin\nthis_is_not_found ,\n")
    result = ppl(k2garb, f"{shared('formats/arpa/kenlm/test.arpa')} t.txt")
    assert (result["words"], result["oov"]) == (10, 1)
    write("t.txt", "Go forward, ten meters.\n")
    assert ppl(k2garb, f"{shared('formats/arpa/pocketsphinx/turtle.ug.lm')} t.txt")["oov"] == 0


def test_a_strict_grammar_has_no_perplexity_on_other_sentences(k2garb, write):
    k2garb("build -o lang --grammar cafe.jsgf --lm grammar")
    assert ppl(k2garb, f"lang {write('t.txt', 'i want a tea')}")["perplexity"] == pytest.approx(12 ** (1 / 5))
    result = ppl(k2garb, "lang text.txt")
    assert (result["perplexity"], result["impossible"]) == (None, 4)


def test_coverage_writes_the_seen_and_unseen_parts(k2garb, write):
    write("test.txt", "I want a latte\nno thanks\n")
    table = k2garb("lm coverage text.txt test.txt --classes slots.yaml --seen s.txt --unseen u.txt")
    assert "50.0%  i want a <drink>" in table
    assert (Path("s.txt").read_text(), Path("u.txt").read_text()) == ("i want a latte\n", "no thanks\n")
    assert json.loads(k2garb("lm coverage text.txt --json"))["curve"][-1]["train"] == 1


@pytest.mark.parametrize(
    "nbest",
    [
        "u1 -1 I want a tee\nu1 -1.5 a want I tea\nu1 -2 I want a tea\n",
        json.dumps(
            {
                "id": "u1",
                "alternatives": [{"text": "a tee", "score": -1}, {"text": "I want a tea", "score": -2}],
            }
        ),
    ],
)
def test_rescoring_another_recognisers_lists(k2garb, write, nbest):
    k2garb("build -o lang --text text.txt")

    def best(options):
        return json.loads(k2garb(f"lm rescore lang {write('nbest', nbest)} {options}"))["text"]

    assert best("") == "I want a tea"
    assert all(best(options).endswith("tee") for options in ("--top 1", "--lm-scale 0", "--first-pass lang"))
    assert "bad:2: Expected an id" in k2garb(f"lm rescore lang {write('bad', 'u 1 a' + chr(10) + 'u a')}", fails=True)


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("--text bad", "\n[noise]\n", "bad: There is no text"),
        ("--text bad --classes slots.yaml", "a tea\nto <city>\n", "bad:2: The class <city> is not defined"),
        ("--text text.txt --classes city=bad", "\n", "bad: The class city is empty"),
        ("--grammar cafe.jsgf --class-rule city", "", "cafe.jsgf: The class city is not defined"),
        ("--grammar bad --class-rule x", "#JSGF V1.0;\npublic <s> = a <x>;\n<x> = [b];", "bad:3"),
        ("--arpa bad", "\\data\\\nngram 1=3\n\\1-grams:\n-1 a", "bad:4: The file is cut short"),
        ("--text bad", "a\nb <builtin.size>", "bad:2: The rule builtin.size is not defined"),
        ("--text missing", "", "missing: Cannot read"),
        ("", "", "nothing to build from"),
        ("--grammar cafe.jsgf --lm grammar --order 2", "", "A strict grammar has no use for order"),
        ("--text text.txt --smoothing wb --discount 0.5", "", "takes no discount"),
        ("--text text.txt --order 0", "", "order cannot be 0"),
        ("--text text.txt --floor 0.2", "", "does not fit"),
    ],
)
def test_a_failed_build_names_the_place_and_leaves_the_earlier_language(k2garb, write, options, content, message):
    k2garb("build -o lang --grammar cafe.jsgf --lm grammar")
    before = {path: path.read_bytes() for path in Path("lang").iterdir()}
    write("bad", content)
    assert message in k2garb(f"build -o lang {options}", fails=True)
    assert {path: path.read_bytes() for path in Path("lang").iterdir()} == before


def test_building_imports_no_heavy_library_but_scipy_for_the_parser(write):
    code = (
        "import sys; from k2garb.cli.main import main;"
        "build = 'build -o lang --text text.txt --grammar cafe.jsgf'.split();"
        "main([*build, '--parser', 'none'], standalone_mode=False); assert 'scipy' not in sys.modules;"
        "main(build, standalone_mode=False); assert not {'torch', 'lhotse', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_subwords_have_their_own_default_weights_but_a_given_one_holds_for_all(k2garb):
    k2garb("build -o lang --text text.txt --word-bonus 1")
    letters, subwords = (Language.load("lang").settings_for("any", subword) for subword in (False, True))
    assert letters.lm_scale > subwords.lm_scale and letters.word_bonus == subwords.word_bonus == 1
