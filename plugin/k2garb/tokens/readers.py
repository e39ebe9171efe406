"""Reading a model's tokens, with the tokenizer or lexicon that lies beside them."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_bytes, read_text
from k2garb.hub import Checkpoint, read_json
from k2garb.tokens.lexicon import read_lexicon
from k2garb.tokens.phones import Phones
from k2garb.tokens.tokens import Tokens

_BLANKS = ("<blk>", "<blank>", "<pad>", "[pad]", "<eps>")
_DISAMBIGUATION = re.compile(r"#\d+")
_PHONE_SETS = ({"aa", "ih", "uw"}, {"ə", "ɪ"})  # Signs of ARPAbet and of the IPA.
_SAMPLE = 200
_SAME_TRAINING = "Keep only the files that the model was trained with in this folder"


def read_model_tokens(name: str) -> Tokens:
    """See :meth:`Tokens.from_model`."""
    folder = Checkpoint.find(name).folder
    config, options = read_json(folder / "config.json"), read_json(folder / "tokenizer_config.json")
    encode = None
    if (folder / "tokenizer.json").exists():
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_str(read_text(folder / "tokenizer.json"))
        except Exception as error:  # The library raises nothing narrower.
            place = Place(str(folder / "tokenizer.json"))
            raise K2garbError("This is no tokenizer", place, "Get a whole copy of the file") from error
        ids, encode = tokenizer.get_vocab(), partial(_encode_with_tokenizer, tokenizer)
    else:
        vocabulary = read_json(folder / "vocab.json")
        ids = vocabulary.get(options.get("target_lang", ""), vocabulary)
    if not ids or config.get("pad_token_id") is None or "vocab_size" not in config:
        raise K2garbError(
            "This is not a CTC model with its vocabulary",
            Place(name),
            "Give a model that AutoModelForCTC loads, or a folder with an icefall export and its tokens.txt",
        )
    by_column = {column: symbol for symbol, column in ids.items()}
    symbols = [by_column.get(column, "<unused>") for column in range(config["vocab_size"])]
    return _with_lexicon(Tokens(symbols, config["pad_token_id"], encode), folder / "lexicon.txt")


def read_tokens(path: Pathlike, blank: int | None = None) -> Tokens:
    """See :meth:`Tokens.from_file`."""
    path, place = Path(path), Place(str(path))
    rows = read_json(path).items() if path.suffix == ".json" else read_symbols(path)
    rows = [(symbol, column) for symbol, column in rows if not _DISAMBIGUATION.fullmatch(symbol)]
    by_column = {column: symbol for symbol, column in rows if isinstance(column, int)}
    if not rows or set(by_column) != set(range(len(rows))):
        raise K2garbError("The ids are not 0, 1, 2...", place, "List each column once")
    symbols = [by_column[column] for column in range(len(rows))]
    if blank is None:
        names = [symbol.lower() for symbol in symbols]
        blank = next((names.index(name) for name in _BLANKS if name in names), None)
    if blank is None:
        raise K2garbError("No token is named like a blank", place, "Name it <blk>, or give its column with --blank")
    tokens, pieces = Tokens(symbols, blank), path.with_name("bpe.model")
    if tokens.subword and pieces.exists():
        return Tokens(symbols, blank, _sentencepiece(pieces, tokens))
    return _with_lexicon(tokens, path.with_name("lexicon.txt"))


def read_symbols(path: Pathlike) -> list[tuple[str, int]]:
    """Read ``symbol id`` lines, or a symbol a line, counted from 0."""
    rows = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line]
    pairs = [re.fullmatch(r"\s*?(\S+| )\s+(\d+)\s*", line) for _, line in rows]
    if not any(pairs):
        return [(line.strip() or " ", column) for column, (_, line) in enumerate(rows)]
    for (number, line), pair in zip(rows, pairs, strict=True):
        if line.strip() and not pair:
            raise K2garbError("Expected a symbol and its id", Place(str(path), number), "Write it as: A 7")
    return [(pair[1], int(pair[2])) for pair in pairs if pair]


def _sentencepiece(path: Path, tokens: Tokens) -> Callable[[str], list[int]]:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(read_bytes(path))
    except RuntimeError as error:
        raise K2garbError("This is no SentencePiece model", Place(str(path)), "Get a whole copy") from error
    columns = {symbol: column for column, symbol in enumerate(tokens.symbols)}
    ours = {symbol for symbol, text in zip(tokens.symbols, tokens.texts, strict=True) if text}
    theirs = set(processor.id_to_piece(list(range(len(processor)))))
    if odd := (ours - theirs) | {piece for piece in theirs - columns.keys() if piece[0] != "<"}:
        cause = f"Its pieces are not the model's tokens: only one of the two has {min(odd)!r}"
        raise K2garbError(cause, Place(str(path)), _SAME_TRAINING)
    return partial(_encode_with_pieces, processor, columns, tokens.blank)


def _encode_with_pieces(processor: Any, columns: Mapping[str, int], blank: int, word: str) -> list[int]:
    return [columns.get(piece, blank) for piece in processor.encode(word, out_type=str)]


def _encode_with_tokenizer(tokenizer: Any, word: str) -> list[int]:
    return list(tokenizer.encode(word, add_special_tokens=False).ids)


def _with_lexicon(tokens: Tokens, path: Path) -> Tokens:
    """Return :class:`Phones` if the symbols are a known phone set, or the lexicon is not plain spelling."""
    if tokens.subword:
        return tokens
    names = {symbol.lower().rstrip(string.digits) for symbol in tokens.symbols}
    lexicon = read_lexicon(path, separators="") if path.exists() else {}
    words = list(islice((word for word in lexicon if word[0].isalnum() and word != "garb"), _SAMPLE))
    in_tokens = sum(bool(tokens.literal(lexicon[word][0].split())) for word in words)
    as_written = sum(_letters(lexicon[word][0].split(), tokens) == word for word in words)
    is_known = any(signs <= names for signs in _PHONE_SETS)
    if not is_known and (tokens.separator is not None or 2 * as_written >= in_tokens):
        return tokens
    phones = Phones(tokens.symbols, tokens.blank, lexicon)
    used = set(" ".join(entry for word in lexicon if word[0].isalnum() for entry in lexicon[word]).split())
    if odd := [phone for phone in used if not (phones.literal([phone]) or _DISAMBIGUATION.fullmatch(phone))]:
        raise K2garbError(f"The phone {min(odd)!r} is not among the model's tokens", Place(str(path)), _SAME_TRAINING)
    return phones


def _letters(symbols: Sequence[str], tokens: Tokens) -> str:
    return tokens.text(tokens.literal(symbols) or ())
