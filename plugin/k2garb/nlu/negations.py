"""The English words that turn a command into its opposite."""

_NEGATIONS = frozenset(
    ("no", "not", "nope", "never", "without", "neither", "nor", "cannot"),
) | frozenset(("dont", "doesnt", "didnt", "cant", "wont", "shouldnt"))


def is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")
