"""The tokens of a model, as its files give them."""

from k2garb.files import Pathlike
from k2garb.tokens.phones import Phones
from k2garb.tokens.readers import Vocabulary, read_model_tokens, read_tokens
from k2garb.tokens.table import WORD_START, Spelling, TokenTable

__all__ = ["WORD_START", "Spelling", "Tokens"]


class Tokens(TokenTable):
    """The symbol of each column of a model's log-probs. :class:`TokenTable` has what can be done with them."""

    @staticmethod
    def from_model(name: str) -> "Tokens":
        """Read the tokens of a Hugging Face model, given by name or folder."""
        return _tokens(read_model_tokens(name))

    @staticmethod
    def from_file(path: Pathlike, blank: int | None = None) -> "Tokens":
        """Read ``symbol id`` lines, one symbol a line in column order, or a ``vocab.json``.

        Subwords are spelt by a ``bpe.model`` or ``bbpe.model`` in the same folder, and phones by a ``lexicon.txt``.

        :param blank: blank's column; by default, that of the symbol that is named like a blank.
        """
        return _tokens(read_tokens(path, blank))


class PhoneTokens(Phones, Tokens):
    """The tokens of a phone model."""


def _tokens(found: Vocabulary) -> Tokens:
    if found.pronunciations is not None:
        return PhoneTokens(found.symbols, found.blank, found.pronunciations)
    return Tokens(found.symbols, found.blank, found.encode, delimiter=found.delimiter, alphabet=found.alphabet)
