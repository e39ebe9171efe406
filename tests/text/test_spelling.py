import pytest

from k2garb import K2garbError, Tokens
from k2garb.errors import Place
from k2garb.tokens.lexicon import read_lexicon, spell_words
from tests.builders import character_model, subword_model


def written(tokens, spellings):
    return [" ".join(tokens.symbols[column] for column in spelling) for spelling in spellings]


@pytest.mark.parametrize(
    ("tokens", "word", "spellings"),
    [
        (character_model().tokens, "café", ["C A F E"]),
        (character_model().tokens, "i'd", ["I ' D"]),
        (character_model().tokens, "茶", []),
        (Tokens(["<blk>", "é", "e", "t"], 0), "été", ["é t é"]),
        (Tokens(["i", "d", "<blk>"], 2), "i'd", ["i d"]),
        (Tokens(["<blk>", "a", "A"], 0), "a", ["a", "A"]),
    ],
)
def test_a_word_is_spelt_with_the_letters_that_the_model_has(tokens, word, spellings):
    assert written(tokens, tokens.spell(word)) == spellings


def test_the_shortest_subword_spelling_comes_first():
    tokens = subword_model().tokens
    assert written(tokens, tokens.spell("large"))[0] == "▁l ar ge"


@pytest.mark.parametrize(
    "text", ["latte lah tay\nTV t v\n", "\ufeff;;; title\r\n\r\nLatte(2),lah tay\r\ntv\t0.5 t v #1\r\n"]
)
def test_a_lexicon_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "lexicon").write_bytes(text.encode())
    assert read_lexicon(tmp_path / "lexicon") == {"latte": ["lah tay"], "tv": ["t v"]}


def test_a_lexicon_adds_spellings():
    tokens = character_model().tokens
    (spellings,) = spell_words(["latte"], tokens, {"latte": ["lah tay"]}, {})
    assert written(tokens, spellings) == ["L A T T E", "L A H | T A Y"]


def test_all_unspellable_words_are_listed_with_their_places():
    with pytest.raises(K2garbError, match=r"茶 \(a.jsgf:3\), чай"):
        spell_words(["tea", "茶", "чай"], character_model().tokens, {}, {"茶": Place("a.jsgf", 3)})
