"""Small marks that change a value or a word."""

import pytest

from k2garb import Grammar
from k2garb.text.spoken import numerals_said_as_one, spoken_variants, spoken_words


@pytest.mark.parametrize(
    ("language", "written", "usual"),
    [
        ("en", "-$5", "minus five dollars"),
        ("en", "$-5", "minus five dollars"),
        ("en", "–5", "minus five"),
        ("en", "5–10", "five ten"),
        ("en", "<5%", "less than five percent"),
        ("en", "to > 5", "to more than five"),
        ("en", "> quoted <1>", "quoted one"),
        ("en", "$20-30", "twenty dollars to thirty"),
        ("en", "50¢", "fifty cents"),
        ("de", "–5", "minus fünf"),
        ("de", "-5 €", "minus fünf euro"),
        ("de", "-3,50€", "minus drei euro fünfzig"),
        ("de", ",5", "null komma fünf"),
        ("de", "< 5", "< fünf"),
    ],
)
def test_a_sign_is_said(language, written, usual):
    assert " ".join(spoken_words(written, language)) == usual


@pytest.mark.parametrize(
    ("language", "written", "reading", "is_one"),
    [
        ("en", "1 1/2", "one and a half", True),
        ("en", "00:30", "twelve thirty a m", True),
        ("en", "at 4.30.", "at four thirty", True),
        ("en", "to 1.50", "to one fifty", False),
        ("it", "7.30", "sette e trenta", True),
        ("cs", "21", "jednadvacet", True),
        ("fr", "20:05", "vingt cinq", False),
    ],
)
def test_further_readings(language, written, reading, is_one):
    assert (tuple(reading.split()) in spoken_variants(written, language)) == is_one


@pytest.mark.parametrize(
    ("language", "text", "pairs"),
    [
        ("en", "20. 5. or 100-5", [(20, 5), (100, 5)]),
        ("en", "20.5 or 1,000 or 5 20 or 20 and 5", []),
        ("fr", "20 5", [(20, 5)]),
        ("fr", "2000, 100", [(2000, 100)]),
        ("de", "20 5", []),
    ],
)
def test_numerals_that_sound_like_their_sum(language, text, pairs):
    assert numerals_said_as_one(text, language) == pairs


@pytest.mark.parametrize(
    ("language", "word", "typed", "matches"),
    [
        ("en", "cafe", "Café", True),
        ("fr", "éteins à", "eteins a", True),
        ("cs", "zapni světlo", "zapni svetlo", True),
        ("de", "tür schließen", "TÜR SCHLIESSEN", True),
        ("de", "küche", "kuche", True),
        ("de", "zahlen", "zählen", False),
        ("de", "zählen", "zahlen", False),
        ("sv", "lås", "läs", False),
    ],
)
def test_accents_may_be_missing_unless_that_is_another_word(language, word, typed, matches):
    grammar = Grammar.from_text(f"#JSGF V1.0 UTF-8 {language};\ngrammar g;\npublic <do> = {word};")
    assert bool(grammar.match_text(typed)) == matches
