import random

import pytest
from unicode_rbnf import RbnfEngine

from k2garb.text.numbers import cardinal, ordinal, read_number
from k2garb.text.spoken import MAX_VARIANTS, spoken_variants, spoken_words


@pytest.mark.parametrize(
    ("written", "usual", "other"),
    [
        ("PM2.5", "p m two point five", "pm two point five"),
        ("kitchen_lamp", "kitchen lamp", None),
        ("kitchenLamp", "kitchenlamp", "kitchen lamp"),
        ("7 o’clock", "seven o'clock", None),
        ("Cafe\u0301", "café", None),
        ("R&B", "r and b", "r n b"),
        ("TV", "t v", "tv"),
        ("TV's", "t v's", "tv's"),
        ("NASA", "nasa", "n a s a"),
        ("U.S.A.", "u s a", None),
        ("Wi-Fi", "wi fi", "wifi"),
        ("Dr. No", "doctor no", "drive no"),
        ("1984", "one thousand nine hundred eighty four", "nineteen eighty four"),
        ("105", "one hundred five", "a hundred and five"),
        ("007", "zero zero seven", "oh oh seven"),
        ("-1,200.50", "minus one thousand two hundred point five zero", None),
        ("22nd", "twenty second", None),
        ("80s", "eighties", None),
        ("7:05am", "seven oh five a m", None),
        ("$1.50", "one dollar and fifty cents", "one dollar fifty"),
        ("20°C,", "twenty degrees c", "twenty degrees celsius"),
        ("1/2", "one half", "half"),
        ("2½", "two and a half", None),
        ("24/7", "twenty four seven", None),
        ("5km", "five kilometers", "five k m"),
        ("#9", "number nine", "nine"),
        ("example.org", "example dot org", "example org"),
        ("“Straße”, ŠEŠI!", "straße šeši", None),
        ("नमस्ते", "नमस्ते", None),
        ("hmm...", "hmm", None),
        ("?!", "", None),
        ("🔥", "🔥", None),
    ],
)
def test_readings(written, usual, other):
    readings = [" ".join(words) for words in spoken_variants(written)]
    assert " ".join(spoken_words(written)) == readings[0] == usual
    assert other is None or other in readings


def test_garb_is_kept_in_text_but_not_in_a_name():
    assert spoken_words("GARB garb") == ["GARB", "garb"]
    assert spoken_variants("GARB")[0] == ("garb",)


def test_other_languages():
    assert spoken_words("21 TV", "de") == ["einundzwanzig", "tv"]
    assert spoken_words("打开 2灯", "zh") == ["打", "开", "二", "灯"]


def test_the_number_of_readings_is_bounded():
    assert len(spoken_variants("101 " * 500)) <= MAX_VARIANTS


def test_any_text_has_a_reading_that_ignores_case_and_reads_as_itself():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("abstv TV0129.,:-_'$%#&/½²٣é", k=rng.randint(1, 9)))
        words = spoken_words(text)
        assert words == spoken_words(text.upper()) == spoken_words(" ".join(words)), text


def test_numbers_agree_with_cldr_and_read_back():
    engine, rng = RbnfEngine.for_language("en"), random.Random(0)
    for number in [*range(130), *(rng.randrange(10 ** rng.randint(3, 14)) for _ in range(200))]:
        assert " ".join(cardinal(number)) == engine.format_number(number).text.replace("-", " ")
        assert read_number(cardinal(number, with_and=True)) == read_number(ordinal(number)) == number
