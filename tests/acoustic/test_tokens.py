"""Vocabularies that are not plain letters or SentencePiece's pieces."""

import io
import json

import pytest
import sentencepiece
from tokenizers import ByteLevelBPETokenizer, pre_tokenizers

from k2garb import Tokens
from k2garb.tokens.byte_level import GPT2, ICEFALL, written_in

TEXT = ["turn on the light", "turn off the café light", "the light is on"] * 5


def folder_of(path, size, **files):
    for name, content in {"config": {"vocab_size": size, "pad_token_id": 0}, **files}.items():
        (path / f"{name}.json").write_text(json.dumps(content))
    return str(path)


def pieces_of(path, name, text, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=model,
        model_type="bpe",
        hard_vocab_limit=False,
        user_defined_symbols=["<blk>"],
        minloglevel=2,
        **{"vocab_size": 60, **options},
    )
    (path / name).write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    (path / "tokens.txt").write_text("".join(f"{pieces.id_to_piece(i)} {i}\n" for i in range(len(pieces))), "utf-8")
    return pieces, Tokens.from_file(path / "tokens.txt")


def test_the_byte_alphabets():
    assert set(GPT2) == set(pre_tokenizers.ByteLevel.alphabet())
    assert [ord(letter) for letter, byte in ICEFALL.items() if byte in (0, 127, 144, 145, 255)] == [
        256,
        288,
        305,
        308,
        422,
    ]


def test_hugging_face_byte_level_bpe(tmp_path):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(TEXT, 290, special_tokens=["<pad>"], show_progress=False)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    tokens = Tokens.from_model(folder_of(tmp_path, tokenizer.get_vocab_size()))
    assert tokens.subword and tokens.texts[tokenizer.token_to_id("Ġlight")] == " light"
    assert tokens.text(tokenizer.encode("Turn on the naïve 灯.").ids) == "turn on the naïve 灯"
    for word in ("light", "café", "naïve", "灯"):
        assert tokens.spell(word)[0] == tuple(tokenizer.encode(f" {word}").ids)
    assert tuple(tokenizer.encode("turn").ids) in tokens.spell("turn")


def test_icefall_byte_level_bpe(tmp_path):
    pieces, tokens = pieces_of(tmp_path, "bbpe.model", [written_in(ICEFALL, "开 灯 CAFÉ 关 灯 ON")] * 5)
    assert tokens.spell("开灯") == [tuple(pieces.encode(written_in(ICEFALL, "开 灯")))]
    assert tokens.spell("café") == [tuple(pieces.encode(written_in(ICEFALL, "CAFÉ")))]
    assert tokens.text(pieces.encode(written_in(ICEFALL, "关 灯 CAFÉ"))) == "关 灯 café"


def test_sentencepiece_byte_fallback(tmp_path):
    pieces, tokens = pieces_of(tmp_path, "bpe.model", TEXT, vocab_size=300, byte_fallback=True)
    assert tokens.text(pieces.encode("the naïve light")) == "the naïve light"
    assert tokens.spell("naïve") == [tuple(pieces.encode("naïve"))]


@pytest.mark.parametrize("delimiter", ["_", {"content": "_"}])
def test_a_custom_word_delimiter(tmp_path, delimiter):
    vocabulary, options = {"<pad>": 0, "_": 1, "|": 2, "a": 3}, {"word_delimiter_token": delimiter}
    tokens = Tokens.from_model(folder_of(tmp_path, 4, vocab=vocabulary, tokenizer_config=options))
    assert (tokens.separator, tokens.text([3, 1, 3])) == (1, "a a")


def test_turkish_capitals():
    tokens = Tokens(["<pad>", "|", "I", "İ", "Ş", "K"], 0)
    assert (tokens.spell("ışık"), tokens.spell("iki")) == ([(2, 4, 2, 5)], [(3, 5, 3)])
    assert tokens.text([3, 5, 3, 1, 2, 4, 2, 5]) == "iki ışık"
    assert Tokens(["<pad>", "|", "I", "T"], 0).text([2, 3]) == "it"
