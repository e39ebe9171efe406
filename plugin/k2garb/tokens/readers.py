"""Reading a model's tokens, with the tokenizer or lexicon that lies beside them."""

import re
import string
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_bytes, read_text
from k2garb.hub import Checkpoint, read_json
from k2garb.tokens.byte_level import GPT2, ICEFALL, Alphabet, written_in
from k2garb.tokens.lexicon import Lexicon, read_lexicon
from k2garb.tokens.phones import Phones
from k2garb.tokens.table import Encode, TokenTable

_BLANKS = ("<blk>", "<blank>", "<pad>", "[pad]", "<eps>")
_DISAMBIGUATION = re.compile(r"#\d+")
_PHONE_SETS = ({"aa", "ih", "uw"}, {"ə", "ɪ"})  # Signs of ARPAbet and of the IPA.
_CJK = re.compile(r"([\u1100-\u11ff\u2e80-\ua4cf\ua840-\ud7af\uf900-\ufaff\U00020000-\U0002ffff])")
_SAMPLE = 200
_SAME_TRAINING = "Keep only the files that the model was trained with in this folder"


class Vocabulary(NamedTuple):
    """The arguments of a :class:`TokenTable` or, with ``pronunciations``, of :class:`Phones`."""

    symbols: Sequence[str]
    blank: int
    encode: Encode | None = None
    delimiter: str | None = None
    alphabet: Alphabet | None = None
    pronunciations: Lexicon | None = None

    def table(self) -> TokenTable:
        return TokenTable(self.symbols, self.blank, delimiter=self.delimiter, alphabet=self.alphabet)


def read_model_tokens(name: str) -> Vocabulary:
    """Read the vocabulary of a Hugging Face model."""
    checkpoint = Checkpoint.find(name)
    folder, config = checkpoint.folder, checkpoint.config
    options, encode = read_json(folder / "tokenizer_config.json"), None
    if (folder / "tokenizer.json").exists() and not checkpoint.adapter:
        tokenizer = _tokenizer(folder / "tokenizer.json")
        ids, encode = tokenizer.get_vocab(), partial(_encode_with_tokenizer, tokenizer)
    else:
        ids = _language_vocabulary(checkpoint, options.get("target_lang"))
    blank = config.get("blank_token_id", config.get("pad_token_id"))
    if not ids or blank is None or "vocab_size" not in config:
        raise K2garbError(
            "This is not a CTC model with its vocabulary",
            Place(name),
            "Give a model that AutoModelForCTC loads, or a folder with an icefall export and its tokens.txt",
        )
    size = config["vocab_size"]
    if checkpoint.adapter:  # It has an output layer of its own.
        size, blank = len(ids), ids.get(_token(options, "pad_token") or "<pad>", blank)
    by_column = {column: symbol for symbol, column in ids.items()}
    symbols = [by_column.get(column, "<unused>") for column in range(size)]
    found = Vocabulary(symbols, blank, encode, _token(options, "word_delimiter_token"), _alphabet_of(symbols))
    return _with_lexicon(found, folder / "lexicon.txt")


def read_tokens(path: Pathlike, blank: int | None = None) -> Vocabulary:
    """Read a ``tokens.txt`` or a ``vocab.json``."""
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
    found = Vocabulary(symbols, blank, alphabet=_alphabet_of(symbols))
    for name, alphabet in (("bbpe.model", ICEFALL), ("bpe.model", None)):
        if path.with_name(name).exists() and (tokens := TokenTable(symbols, blank)).subword:
            return found._replace(encode=_sentencepiece(path.with_name(name), tokens, alphabet), alphabet=alphabet)
    return _with_lexicon(found, path.with_name("lexicon.txt"))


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


def _tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_str(read_text(path))
    except Exception as error:  # The library raises nothing narrower.
        raise K2garbError("This is no tokenizer", Place(str(path)), "Get a whole copy of the file") from error


def _language_vocabulary(checkpoint: Checkpoint, default: str | None) -> Mapping[str, int]:
    """Return the columns in ``vocab.json``. That of a model with adapters has a vocabulary for each language."""
    vocabulary, language = read_json(checkpoint.folder / "vocab.json"), checkpoint.adapter or default
    languages = [key for key, value in vocabulary.items() if isinstance(value, dict)]
    if language in languages:
        return dict(vocabulary[language])
    if languages or language != default:
        cause = f"The model has no adapter for {language!r}" if language else "The model has several languages"
        remedy = f"End its name with one from its vocab.json, such as :{languages[0]}" if languages else "Omit that"
        raise K2garbError(cause, Place(checkpoint.name), remedy)
    return vocabulary


def _token(options: Mapping[str, Any], name: str) -> str | None:
    """Return a special token of a tokenizer's configuration, which older files give as an object."""
    token = options.get(name)
    return token.get("content") if isinstance(token, dict) else token


def _alphabet_of(symbols: Sequence[str]) -> Alphabet | None:
    """Tell GPT-2's space from the Maltese letter, which would not start most of a vocabulary's subwords."""
    spaces, starts = (sum(len(symbol) > 1 and symbol[0] == mark for symbol in symbols) for mark in "Ġ▁")
    return GPT2 if spaces > starts else None


def _sentencepiece(path: Path, tokens: TokenTable, alphabet: Alphabet | None) -> Encode:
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
    return partial(_encode_with_pieces, processor, columns, tokens.blank, alphabet)


def _encode_with_pieces(
    processor: Any, columns: Mapping[str, int], blank: int, alphabet: Alphabet | None, word: str
) -> list[int]:
    if alphabet:  # icefall trains on text with a space around each CJK character.
        word = written_in(alphabet, " ".join(_CJK.sub(r" \1 ", word).split()))
    return [columns.get(piece, blank) for piece in processor.encode(word, out_type=str)]


def _encode_with_tokenizer(tokenizer: Any, word: str) -> list[int]:
    return list(tokenizer.encode(word, add_special_tokens=False).ids)


def _with_lexicon(found: Vocabulary, path: Path) -> Vocabulary:
    """Add the pronunciations if the symbols are a known phone set, or the lexicon is not plain spelling."""
    tokens = found.table()
    if tokens.subword:
        return found
    names = {symbol.lower().rstrip(string.digits) for symbol in tokens.symbols}
    lexicon = read_lexicon(path, separators="") if path.exists() else {}
    words = list(islice((word for word in lexicon if word[0].isalnum() and word != "garb"), _SAMPLE))
    in_tokens = sum(bool(tokens.literal(lexicon[word][0].split())) for word in words)
    as_written = sum(_letters(lexicon[word][0].split(), tokens) == word for word in words)
    is_known = any(signs <= names for signs in _PHONE_SETS)
    if not is_known and (tokens.separator is not None or 2 * as_written >= in_tokens):
        return found
    phones = Phones(tokens.symbols, tokens.blank, lexicon)
    used = set(" ".join(entry for word in lexicon if word[0].isalnum() for entry in lexicon[word]).split())
    if odd := [phone for phone in used if not (phones.literal([phone]) or _DISAMBIGUATION.fullmatch(phone))]:
        raise K2garbError(f"The phone {min(odd)!r} is not among the model's tokens", Place(str(path)), _SAME_TRAINING)
    return found._replace(pronunciations=lexicon)


def _letters(symbols: Sequence[str], tokens: TokenTable) -> str:
    return tokens.text(tokens.literal(symbols) or ())
