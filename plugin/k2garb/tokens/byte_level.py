"""The alphabets in which byte-level tokenizers write bytes as printable characters."""

import re
import unicodedata
from collections.abc import Mapping

Alphabet = Mapping[str, int]
"""The byte that each character stands for."""

_BYTE_FALLBACK = re.compile(r"<0x([0-9A-F]{2})>")


def _alphabet(as_they_are: list[int], stand_ins: list[int]) -> Alphabet:
    others = [byte for byte in range(256) if byte not in as_they_are]
    return {chr(byte): byte for byte in as_they_are} | dict(zip(map(chr, stand_ins), others, strict=False))


GPT2 = _alphabet([*range(33, 127), *range(161, 173), *range(174, 256)], [*range(256, 512)])
"""Hugging Face's ``ByteLevel``, in which a space is ``Ġ``."""

ICEFALL = _alphabet([*range(32, 127)], [c for c in range(256, 512) if unicodedata.is_normalized("NFKC", chr(c))])
"""That of icefall's ``bbpe.model``. It has only characters that SentencePiece's normalisation leaves alone."""


def symbol_bytes(symbol: str, alphabet: Alphabet | None) -> bytes | None:
    """Return the bytes that a token stands for, or None if it is plain text. SentencePiece's ``<0xE2>`` is one."""
    if match := _BYTE_FALLBACK.fullmatch(symbol):
        return bytes.fromhex(match[1])
    if alphabet is None or any(letter != "▁" and letter not in alphabet for letter in symbol):
        return None
    return bytes(alphabet.get(letter, ord(" ")) for letter in symbol)


def written_in(alphabet: Alphabet, text: str) -> str:
    """Return the text's UTF-8 bytes as the alphabet's characters."""
    letters = {byte: letter for letter, byte in alphabet.items()}
    return "".join(letters[byte] for byte in text.encode())
