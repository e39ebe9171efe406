"""Built-in rules, elisions and compounds outside English."""

import csv
import random
from importlib.resources import files

import pytest
from unicode_rbnf import RbnfEngine

from k2garb import Grammar, K2garbError, load_grammar
from k2garb.grammar import builtin_grammar
from k2garb.locales import find_locale
from k2garb.locales.writing import find_writing

LANGUAGES = sorted({path.stem for path in files("k2garb.locales").glob("*.toml")} - {"en"})


def value(grammar, text):
    match = grammar.match_text(text)
    return match.slots["value"] if match else None


@pytest.mark.parametrize("language", LANGUAGES)
def test_numbers_digits_percentages_and_answers(language):
    numbers, generator = builtin_grammar("number.-9999..9999", language), random.Random(0)
    for number in [0, 1, 21, 100, 101, 1000, 1100, -7, *(generator.randrange(9999) for _ in range(20))]:
        assert value(numbers, str(number)) == number
    assert [value(numbers, text) for text in ("10000", "twenty")] == [None, None]
    assert value(builtin_grammar("digits.3..4", language), "0815") == "0815"
    assert value(builtin_grammar("percent", language), "15 %") == 15
    answers, locale = builtin_grammar("yes_no", language), find_locale(language)
    assert {value(answers, text) for text in locale.affirmations.texts} - {None} == {True}
    assert {value(answers, text) for text in locale.negations.texts} - {None} == {False}


@pytest.mark.parametrize("language", ["de", "es", "fr"])
def test_any_number_in_digits_or_as_cldr_spells_it(language):
    grammar, engine, generator = (
        builtin_grammar("number", language),
        RbnfEngine.for_language(language),
        random.Random(1),
    )
    for number in (generator.randrange(10**digits) for digits in range(1, 10) for _ in range(5)):
        assert value(grammar, f"{number:,}".replace(",", find_writing(language).group_mark)) == number
        assert value(grammar, engine.format_number(number).text) == number
    assert value(grammar, "-2,05") == -2.05


@pytest.mark.parametrize("language", ["ja", "km", "lo", "tr", "xx"])
def test_ranges_in_a_language_with_no_file_keep_their_signs(language):
    lists = "lists: {value: {range: {from: -3, to: 15, fractions: halves}}}"
    grammar = Grammar.from_text("intents: {a: {data: [sentences: ['x {value}']]}}\n" + lists, locale=language)
    assert [value(grammar, f"x {text}") for text in ("-2", "2", "-0.5", "10,5", "15", "1")] == [
        -2,
        2,
        -0.5,
        10.5,
        15,
        1,
    ]


def clock(hour, minute=0, period=None):
    return {"hour": hour, "minute": minute} | ({"period": period} if period else {})


TIMES = {
    "de": {
        "halb acht": clock(7, 30),
        "viertel vor eins": clock(12, 45),
        "fünf vor halb neun abends": clock(20, 25, "pm"),
        "19:05 Uhr": clock(19, 5),
        "zwölf Uhr nachts": clock(0, 0, "am"),
        "halb zwölf mittags": clock(11, 30, "am"),
        "zehn vor Mitternacht": clock(23, 50, "pm"),
        "25 Uhr": None,
        "half past seven": None,
    },
    "fr": {
        "huit heures moins le quart du soir": clock(19, 45, "pm"),
        "midi et demi": clock(12, 30, "pm"),
        "21h05": clock(21, 5),
        "7 h 30": clock(7, 30),
    },
    "es": {
        "las siete y media de la tarde": clock(19, 30, "pm"),
        "la una menos diez": clock(12, 50),
        "7:30": clock(7, 30),
    },
    "it": {"l'una e un quarto": clock(1, 15), "le otto meno dieci di sera": clock(19, 50, "pm"), "18:00": clock(18)},
    "nl": {
        "tien over half drie 's middags": clock(14, 40, "pm"),
        "kwart voor zes": clock(5, 45),
        "7.30 uur": clock(7, 30),
    },
}
DATES = {
    "de": {
        "Montag, den 3. Mai 2027": {"weekday": "monday", "month": 5, "day": 3, "year": 2027},
        "erster März neunzehnhundertvierundachtzig": {"month": 3, "day": 1, "year": 1984},
        "übermorgen": {"days_from_today": 2},
        "31. April": None,
    },
    "fr": {"le 1er août": {"month": 8, "day": 1}, "vendredi prochain": {"which": "next", "weekday": "friday"}},
    "es": {"el treinta y uno de mayo de 2024": {"month": 5, "day": 31, "year": 2024}, "30 de febrero": None},
    "it": {"l'otto marzo": {"month": 3, "day": 8}, "domenica scorsa": {"which": "last", "weekday": "sunday"}},
    "nl": {"22 juni": {"month": 6, "day": 22}, "gisteren": {"days_from_today": -1}},
}
DURATIONS = {
    "de": {
        "anderthalb Stunden": 5400,
        "zweieinhalb Minuten": 150,
        "eine Stunde und 5 Min.": 3900,
        "Viertelstunde": 900,
    },
    "fr": {"une heure et demie": 5400, "un quart d'heure": 900, "1h30": 5400, "une demi-heure": 1800},
    "es": {"hora y media": 5400, "dos minutos y treinta y cinco segundos": 155, "2,5 días": 216000},
    "it": {"un'ora e mezza": 5400, "mezz'ora": 1800, "tre settimane": 1814400},
    "nl": {"anderhalf uur": 5400, "drie kwartier": 2700, "één minuut": 60},
}


@pytest.mark.parametrize("language", TIMES)
def test_dates_times_and_durations(language):
    for rule, cases in (("time", TIMES), ("date", DATES), ("duration", DURATIONS)):
        grammar = builtin_grammar(rule, language)
        assert {text: value(grammar, text) for text in cases[language]} == cases[language]


def test_a_rule_that_a_language_lacks_is_refused():
    with pytest.raises(K2garbError, match=r"builtin\.date is not defined.*language pl are builtin\.number"):
        Grammar.from_text("<builtin.date>", locale="pl")
    with pytest.raises(K2garbError, match="no built-in ordinals in the language pl"):
        builtin_grammar("ordinal.1..9", "pl")


def test_a_stored_grammar_keeps_its_language():
    grammar = Grammar.from_dict(Grammar.from_text("noch <builtin.percent>", locale="de").to_dict())
    assert grammar.match_text("noch 20 %").slots == {"percent": 20}


def test_elisions_and_compounds_in_typed_text():
    french = Grammar.from_text("#JSGF V1.0 UTF-8 fr; public <a> = ouvre (la | l') (armoire | porte) {thing};")
    assert french.match_text("Ouvre l’armoire").slots == {"thing": "armoire"}
    german = Grammar.from_text("#JSGF V1.0 UTF-8 de; public <a> = (Küche | Bad) {room} Licht an | Garagentor zu;")
    assert german.match_text("Küchenlicht an").slots == {"room": "Küche"}
    assert german.reading("Garagen-Tor zu") == german.reading("Garagen Tor zu") == ["garagentor", "zu"]
    assert not german.match_text("Flurlicht an")


@pytest.mark.parametrize("language", ["de", "fr", "it", "nl"])
def test_home_commands_match_their_grammar(shared, language):
    folder = shared(f"data/home/{language}")
    grammar = load_grammar(folder / "grammar.yaml")
    with open(folder / "turns.csv", encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file) if row["off_topic"] == "no"]
    assert texts and [text for text in texts if not grammar.match_text(text)] == []
