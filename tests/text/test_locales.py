"""The locales' files, and the readings that come from them."""

from importlib.resources import files

import pytest

from k2garb import Grammar, Language
from k2garb.decoding.text import parse_text
from k2garb.locales import Phrases, find_locale
from k2garb.locales.numerals import SCALES, spell_number
from k2garb.result import GARB
from k2garb.settings import Settings
from k2garb.text.compounds import regroup
from k2garb.text.marks import pauses_as_garbage
from k2garb.text.spoken import MAX_VARIANTS, spoken_variants, spoken_words

LANGUAGES = sorted({path.stem for path in files("k2garb.locales").glob("*.toml")} - {"en"})


def test_the_languages_of_the_multilingual_model_have_tables():
    assert " ".join(LANGUAGES) == "bg cs da de el es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_table_has_only_spoken_words_and_none_that_is_both_harmless_and_not(language):
    locale = find_locale(language)
    lists = [each for each in vars(locale).values() if isinstance(each, Phrases)]
    assert [text for each in lists for text in each.texts if " ".join(spoken_words(text, language)) != text] == []
    anywhere = locale.fillers | locale.articles | locale.addresses | locale.joiners | locale.affirmations
    marked = locale.negations | locale.restrictors | locale.retractions
    assert [phrase for phrase in anywhere | locale.openers | locale.closers if phrase in marked] == []
    assert [phrase for phrase in locale.fillers if marked.occur_in(phrase) or phrase in locale.numbers] == []
    assert [phrase for phrase in locale.retractions | locale.editing_terms if locale.fillers.ends(phrase)] == []
    assert locale.negations and locale.restrictors and locale.retractions and locale.editing_terms


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_two_numbers_have_one_reading(language):
    values = {}
    for number in [*range(130), 1001, *(head * scale for scale in SCALES for head in range(1, 22))]:
        assert spell_number(number, language)
        for words in spell_number(number, language):
            assert values.setdefault(words, number) == number, words


@pytest.mark.parametrize(
    ("language", "written", "usual", "other"),
    [
        ("de", "2.000", "zweitausend", None),
        ("de", "2,000", "zwei komma null null null", "zwei"),
        ("de", "2,5", "zwei komma fünf", None),
        ("de", "20.5", "zwanzig komma fünf", None),
        ("de", "100 %", "einhundert prozent", "hundert prozent"),
        ("de", "-3°C", "minus drei grad celsius", "minus drei grad"),
        ("de", "7:30 Uhr", "sieben uhr dreißig", None),
        ("de", "1.00 Uhr", "eins uhr", "ein uhr"),
        ("de", "3,50 €", "drei euro fünfzig", "drei komma fünfzig euro"),
        ("de", "3. Mai", "drei mai", "dritten mai"),
        ("de", "815", "achthundertfünfzehn", "acht eins fünf"),
        ("de", "007", "null null sieben", None),
        ("de", "Dr. TV St.", "dr tv st", None),
        ("fr", "2\u202f000", "deux mille", None),
        ("fr", "2 100 %", "deux mille cent pour cent", "deux cent pourcent"),
        ("fr", "7h30", "sept heures trente", None),
        ("fr", "1er", "premier", "première"),
        ("fr", "70", "soixante dix", "septante"),
        ("fr", "2,25", "deux virgule deux cinq", "deux virgule vingt cinq"),
        ("fr", "10 min", "dix min", "dix minutes"),
        ("nl", "€ 3", "drie euro", None),
        ("nl", "22", "tweeëntwintig", "tweeentwintig"),
        ("es", "21 °C", "veintiuno grados celsius", "veintiún grados"),
        ("it", "7:30", "sette e trenta", None),
        ("pt", "16", "dezesseis", "dezasseis"),
        ("mt", "2,000", "elfejn", None),
        ("ro", "21 Şi", "douăzeci și unu și", None),
        ("ru", "Всё 21%", "все двадцать один процентов", "все двадцать один процент"),
        ("sl", "21", "enaindvajset", None),
        ("uk", "5", "п'ять", None),
        ("tr", "2,5", "iki virgül beş", None),
        ("xx", "21 & TV", "21 tv", None),
    ],
)
def test_written_forms(language, written, usual, other):
    assert " ".join(spoken_words(written, language)) == usual
    assert tuple((other or usual).split()) in spoken_variants(written, language)


def test_long_and_odd_tokens_have_few_readings():
    for text in ("1 " * 500, "1" * 5000, "1.1," * 300, "1 000" + " 000" * 300, "0," + "5" * 5000, "€ €3€ 3 €€", "²٣"):
        assert 0 < len(spoken_variants(text, "ru")) <= MAX_VARIANTS


def test_english_pauses_are_words_elsewhere():
    assert pauses_as_garbage(["um", "er", "äh"], "de") == ["um", "er", GARB]
    assert pauses_as_garbage(["um", "er", "äh"]) == [GARB, GARB, "äh"]


@pytest.mark.parametrize(
    ("language", "said", "vocabulary", "expected"),
    [
        ("fr", "ouvre l'armoire", "ouvre l armoire", "ouvre l armoire"),
        ("fr", "ouvre l armoire", "ouvre l'armoire", "ouvre l'armoire"),
        ("fr", "n'ouvre pas", "ouvre", "n ouvre pas"),
        ("fr", "s'il te plaît aujourd'hui", "il hui", None),
        ("it", "dell'ufficio", "dell ufficio", "dell ufficio"),
        ("it", "inattivo", "in attivo", None),
        ("it", "duemilatrecento", "duemila trecento", "duemila trecento"),
        ("de", "wohnzimmertemperatur", "wohnzimmer temperatur", "wohnzimmer temperatur"),
        ("de", "garagen tor", "garagentor tor", "garagentor"),
        ("de", "küchenlicht", "küchenlicht küche licht", None),
        ("de", "vierzehn vierzehnten", "vier zehn zehnten", None),
        ("de", "vier zehn", "vierzehn", None),
        ("de", "entsperren", "ent sperren", None),
        ("en", "bedroom light", "bed room bedroomlight", None),
    ],
)
def test_regrouping(language, said, vocabulary, expected):
    found = regroup(said.split(), set(vocabulary.split()), language)
    assert " ".join(each.word for each in found) == (expected or said)
    assert {position for each in found for position in range(each.start, each.stop)} == set(range(len(said.split())))


def test_the_locales_with_ordinals():
    found = [language for language in LANGUAGES if spell_number(3, language, "ordinal")]
    assert " ".join(found) == "bg da de el es fi fr hr hu it nl pt ru sv"


@pytest.mark.parametrize(
    ("language", "command", "text", "intents"),
    [
        ("pt", "liga a luz", "não liga a luz", []),
        ("es", "abre la puerta", "No abre la puerta.", []),
        ("de", "mach das licht an", "nein mach das licht an", ["answer", "do"]),
        ("de", "mach das licht an", "Mach nicht Folgendes. Mach das Licht an.", []),
    ],
)
def test_a_negation_is_an_answer_only_where_it_cannot_negate_the_command(language, command, text, intents):
    rules = f"public <do> = {command}; public <answer> = <builtin.yes_no> {{answer}};"
    grammar = Grammar.from_text(f"#JSGF V1.0 UTF-8 {language};\ngrammar g;\n{rules}")
    result = parse_text(Language.from_grammar(grammar), text, Settings())
    assert [each.intent for each in result.commands] == intents
