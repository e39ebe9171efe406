"""What a stored language keeps: its settings, locale, states and tuning, also from earlier releases."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from k2garb import K2garbError, Language, Settings
from k2garb.lm.sentences import Sentences
from k2garb.lm.training.options import Options

VERSION_1 = Path(__file__).with_name("version_1")


@pytest.mark.parametrize(
    "changes",
    [
        {"lm_scale": True},
        {"nbest": 1.5},
        {"threshold": float("nan")},
        {"garbage": 1},
        {"extra_words": "some"},
        {"extra_words": {"stop": True}},
        {"harmless_words": ["hey", "?"]},
    ],
)
def test_a_bad_setting_is_refused_however_it_is_given(changes):
    for make in (lambda: Settings(**changes), lambda: Settings().updated(changes)):
        with pytest.raises(K2garbError, match=f"{next(iter(changes))} cannot be"):
            make()


def test_options_have_the_same_check():
    with pytest.raises(K2garbError, match="order cannot be True"):
        Options().updated({"order": True})


def test_only_a_graphs_settings_change_its_part():
    assert Settings(threshold=0.9, nbest=3, extra_words={"a": "any"}).graph == Settings().graph
    assert Settings(lm_scale=2).graph != Settings().graph


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ("", "--extra-words none --extra-words pair=any --harmless-words 'Hey Mycroft' --harmless-words no"),
        ("extra_words: {pair: any, '*': none}\nharmless_words: [Hey Mycroft, no]", ""),
    ],
)
def test_extra_words_are_stored_for_each_intent(k2garb, write, config, options):
    write("c.yaml", f"grammar: cafe.jsgf\nlm: grammar\n{config}")
    k2garb(f"build c.yaml -o lang {options}")
    language = Language.load("lang")
    assert [language.settings.extra_words_for(intent) for intent in ("pair", "order", None)] == ["any", "none", "none"]
    assert language.settings.harmless_words == ("Hey Mycroft", "no")
    overridden = language.settings_for(None, False, {"extra_words": {"pair": "harmless"}})
    assert (overridden.extra_words_for("pair"), overridden.extra_words_for("order")) == ("harmless", "none")


def test_extra_words_name_only_the_languages_intents(k2garb, write):
    assert "Perhaps you mean 'order'" in k2garb("build -o lang --grammar cafe.jsgf --extra-words ordr=any", fails=True)
    write("g.gram", '#ABNF 1.0;\nlanguage en;\ntag-format <semantics/1.0>;\nroot $a;\n$a = halt {out.intent="stop"};')
    k2garb("build -o lang --grammar g.gram --lm grammar --extra-words stop=any")


@pytest.mark.parametrize(
    "options",
    ["--text de.txt --locale de-DE", "--text de.txt --grammar de.jsgf", "--grammar g.txt --locale de"],
)
def test_text_is_spoken_in_the_grammars_locale_or_else_the_given_one(k2garb, write, options):
    write("de.txt", "ich brauche 3 kaffee")
    write("g.txt", "ich brauche 3 kaffee")
    write("de.jsgf", "#JSGF V1.0 UTF-8 de; public <halt> = halt;")
    k2garb(f"build -o lang {options}")
    language = Language.load("lang")
    assert language.locale == "de" and "drei" in language.fsa.symbols and "three" not in language.fsa.symbols


@pytest.mark.parametrize("lm", ["grammar", "auto"])
@pytest.mark.parametrize("state", ["confrim", "Confirm"])
def test_a_state_that_was_not_declared_is_an_error(k2garb, write, lm, state):
    write("c.yaml", f"grammar: cafe.jsgf\nlm: {lm}\nstates:\n  confirm: {{rules: pair}}")
    k2garb("build c.yaml -o lang")
    language = pickle.loads(pickle.dumps(Language.load("lang")))
    assert (language.state, language.for_state("confirm", pen=True).state) == (None, "confirm")
    with pytest.raises(K2garbError, match="Perhaps you mean 'confirm'"):
        language.for_state(state)


def test_states_from_text_leave_room_for_others(k2garb, write):
    k2garb(f"build -o lang --text {write('t.csv', 'text,state' + chr(10) + 'yes,confirm')}")
    language = Language.load("lang")
    assert language.for_state("greet") is language
    with pytest.raises(K2garbError, match="Perhaps you mean 'confirm'"):
        language.for_state("Confirm")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("", {"threshold": 0.8, "lm_scale": 0.4}),
        ("--threshold 0.7", {"lm_scale": 0.4}),
        ("--lm grammar", {"threshold": 0.8}),
        ("--forget-tuning", None),
    ],
)
def test_building_again_keeps_the_tuning_that_still_applies(k2garb, options, kept):
    k2garb("build -o lang --grammar cafe.jsgf --parser none")
    replace(Language.load("lang"), tuned={"m": {"threshold": 0.8, "lm_scale": 0.4}}).save("lang")
    k2garb(f"build -o lang --grammar cafe.jsgf --text text.txt --parser none {options}")
    assert Language.load("lang").tuned.get("m") == kept


@pytest.mark.parametrize("options", ["", "--lm ngram", "--classes slots.yaml"])
def test_heldout_text_adds_no_words(k2garb, write, options):
    write("dev.txt", "i want a biscuit\nbring me a latte\nsomething else\n")
    k2garb(f"build -o lang --text text.txt --heldout dev.txt {options}")
    assert json.loads(k2garb("lm ppl lang dev.txt --json"))["oov"] == 3


@pytest.mark.parametrize(
    "command",
    [
        "lm rescore lang nbest -o nbest",
        "lm rescore lang nbest -o lang/language.npz",
        "lm arpa lang -o lang/language.npz",
        "lm arpa lang -o mine.arpa",
        "lm coverage text.txt dev.txt --unseen u.txt --seen dev.txt",
        "lm coverage text.txt dev.txt --classes slots.yaml --unseen slots.yaml",
    ],
)
def test_no_lm_command_overwrites_an_input(k2garb, write, command):
    k2garb("build -o lang --text text.txt --classes slots.yaml")
    for name, text in {"nbest": "u -1 a tea", "dev.txt": "a tea", "mine.classes": "size small"}.items():
        write(name, text)

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    assert "would overwrite" in k2garb(command, fails=True)
    assert files() == before


def test_a_strict_grammar_of_version_1_opens_whole():
    language = Language.load(VERSION_1 / "grammar")
    assert (language.locale, language.states, language.is_ngram) == ("de", ("zahl",), False)
    assert language.settings_for("m", True) == Settings(threshold=0.8, word_bonus=1.5, command_penalty=3.5, nbest=2)
    assert language.for_state("zahl").parse(["drei"], []).commands[0][2].slots == {"n": "drei"}
    with pytest.raises(K2garbError, match="no dialogue state"):
        language.for_state("other")


def test_a_mixture_of_version_1_opens_whole_and_is_stored_again(tmp_path):
    Language.load(VERSION_1 / "mixture").save(tmp_path)
    language = Language.load(tmp_path)
    assert (language.states, language.nbest_needed(), language.for_state("other")) == (("ask",), 7, language)
    (score,), _ = language.for_state("ask").kind.model.score(Sentences.of(["a tea please"]))
    assert score == pytest.approx(-5.429945)  # As 0.2.0 scored it.
    assert language.with_lists({"drink": ["Chai"]}).parse(["a", "chai"], []).commands[0][2].slots == {"drink": "Chai"}


def test_an_imported_g_of_version_1_opens_whole():
    language = Language.load(VERSION_1 / "g")
    assert (language.fsa.symbols, language.settings.multiple_commands) == (("<eps>", "go"), False)
