"""A CTC model's output symbols: spelling words with them, and reading them back."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.text.model_files import model_folder, read_json

Spelling = tuple[int, ...]

WORD_START = "▁"
_SEPARATORS = ("|", " ", "<space>")
_BLANKS = ("<blk>", "<blank>", "<pad>", "[pad]", "<eps>")
_SPECIAL = re.compile(r"<.+>|\[.+\]")
_PUNCTUATION = re.compile(r"▁?[.,?!;:]")
_GUESSES = 4  # Without the model's tokenizer, this many of the shortest spellings stand in for its own.


class Tokens:
    """The symbol of each column of a model's log-probs.

    Character models end a word with a ``separator`` token; subword models start one with ``▁``.

    :param encode: the model's tokenizer, from a word to columns.
    """

    def __init__(
        self, symbols: Sequence[str], blank: int, encode: Callable[[str], Sequence[int]] | None = None
    ) -> None:
        if not 0 <= blank < len(symbols):
            raise K2garbError(
                f"Blank {blank} is not a column", remedy=f"Give one from 0 to {len(symbols) - 1}"
            )
        self.symbols = tuple(symbols)
        self.blank = blank
        self._encode = encode
        others = [(column, symbol) for column, symbol in enumerate(symbols) if column != blank]
        self.subword = any(symbol.startswith(WORD_START) for _, symbol in others)
        self.separator = None if self.subword else next((c for c, s in others if s in _SEPARATORS), None)
        self.punctuation = tuple(column for column, symbol in others if _PUNCTUATION.fullmatch(symbol))
        self._texts = [""] * len(symbols)
        self._columns: dict[str, list[int]] = {}
        for column, symbol in others:
            if column == self.separator or column in self.punctuation:
                self._texts[column] = " "
            elif not _SPECIAL.fullmatch(symbol):
                self._texts[column] = symbol.lower().replace(WORD_START, " ")
                self._columns.setdefault(symbol.lower(), []).append(column)
        self._longest = max(map(len, self._columns), default=1)
        self._cased = any(len(columns) > 1 for columns in self._columns.values())
        self._upper = not self._cased and any(symbols[c[0]].isupper() for c in self._columns.values())

    @classmethod
    def from_model(cls, name: str) -> "Tokens":
        """Read the tokens of a Hugging Face model, given by name or folder."""
        folder = model_folder(name)
        config, options = read_json(folder / "config.json"), read_json(folder / "tokenizer_config.json")
        encode = None
        if (folder / "tokenizer.json").exists():
            from tokenizers import Tokenizer

            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            ids = tokenizer.get_vocab()

            def encode(word: str) -> list[int]:
                return list(tokenizer.encode(word, add_special_tokens=False).ids)
        else:
            ids = read_json(folder / "vocab.json")
            ids = ids.get(options.get("target_lang", ""), ids)
        if not ids or config.get("pad_token_id") is None or "vocab_size" not in config:
            raise K2garbError(
                "This is not a CTC model with its vocabulary",
                Place(name),
                "Give a model that AutoModelForCTC loads, with tokenizer.json or vocab.json",
            )
        symbols = {column: symbol for symbol, column in ids.items()}
        return cls(
            [symbols.get(c, "<unused>") for c in range(config["vocab_size"])], config["pad_token_id"], encode
        )

    @classmethod
    def from_file(cls, path: Pathlike, blank: int | None = None) -> "Tokens":
        """Read ``symbol id`` lines, one symbol a line in column order, or a ``vocab.json``.

        :param blank: blank's column; by default, that of the symbol that is named like a blank.
        """
        ids = read_json(Path(path)) if str(path).endswith(".json") else _read_table(path)
        by_column = {c: symbol for symbol, c in ids.items() if not re.fullmatch(r"#\d+", symbol)}
        if not by_column or set(by_column) != set(range(len(by_column))):
            raise K2garbError("The ids are not 0, 1, 2...", Place(str(path)), "List each column once")
        symbols = [by_column[column] for column in range(len(by_column))]
        if blank is None:
            names = [symbol.lower() for symbol in symbols]
            blank = next((names.index(name) for name in _BLANKS if name in names), None)
        if blank is None:
            raise K2garbError(
                "No token is named like a blank", Place(str(path)), "Give its column with --blank"
            )
        return cls(symbols, blank)

    def __len__(self) -> int:
        return len(self.symbols)

    def spell(self, word: str) -> list[Spelling]:
        """Return the spellings of a lower-case word, without a separator; none if it cannot be spelt.

        Accents, then apostrophes, are dropped where the model lacks them.
        """
        if found := self._spell(word):
            return found
        plain = "".join(letter if letter in self._columns else _unaccented(letter) for letter in word)
        return self._spell(plain) or self._spell(plain.replace("'", ""))

    def literal(self, symbols: Sequence[str]) -> Spelling | None:
        """Return the columns of symbols that make up a word as they stand, in any letter case."""
        if any(symbol.lower() not in self._columns for symbol in symbols):
            return None
        if self.subword and not symbols[0].startswith(WORD_START):
            return None
        return tuple(self._columns[symbol.lower()][0] for symbol in symbols)

    def text(self, columns: Iterable[int]) -> str:
        """Return the lower-case text of a token sequence whose repeats are already merged."""
        return " ".join("".join([self._texts[column] for column in columns]).split())

    @property
    def texts(self) -> Sequence[str]:
        """What each column adds to a text; a space is a word boundary."""
        return self._texts

    def _spell(self, word: str) -> list[Spelling]:
        if not word:
            return []
        if self._encode and self.subword:
            forms = (word, word.capitalize()) if self._cased else (word.upper() if self._upper else word,)
            encoded = dict.fromkeys(tuple(self._encode(form)) for form in forms)
            return [ids for ids in encoded if max(ids, default=0) < len(self) and self.text(ids) == word]
        return self._segment(WORD_START + word if self.subword else word)

    def _segment(self, text: str) -> list[Spelling]:
        """Return the ways to write ``text`` with the fewest tokens, early columns (common tokens) first."""
        ways: list[list[Spelling]] = [[()]]
        for end in range(1, len(text) + 1):
            found = [
                (*way, column)
                for start in range(max(0, end - self._longest), end)
                for column in self._columns.get(text[start:end], ())
                for way in ways[start]
            ]
            ways.append(sorted(found, key=lambda way: (len(way), sum(way)))[:_GUESSES])
        return ways[-1]


def _unaccented(letter: str) -> str:
    parts = unicodedata.normalize("NFKD", letter.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))


def _read_table(path: Pathlike) -> dict[str, int]:
    rows = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line]
    pairs = [re.fullmatch(r"\s*?(\S+| )\s+(\d+)\s*", line) for _, line in rows]
    if not any(pairs):
        return {line.strip() or " ": column for column, (_, line) in enumerate(rows)}
    for (number, line), pair in zip(rows, pairs, strict=True):
        if line.strip() and not pair:
            raise K2garbError("Expected a symbol and its id", Place(str(path), number), "Write it as: A 7")
    return {pair[1]: int(pair[2]) for pair in pairs if pair}
