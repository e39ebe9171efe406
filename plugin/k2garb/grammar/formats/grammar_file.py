"""One grammar file, as its reader returns it."""

from dataclasses import dataclass, field
from typing import Protocol

from k2garb.errors import K2garbError, Place
from k2garb.grammar.tree import Rule


@dataclass
class GrammarFile:
    """A file's rules. In the whole tree, the rule ``name`` has the key ``prefix + name``.

    :param roots: the names of the rules at which a sentence may start.
    :param root: the name of the rule that an SRGS file declares as its root.
    """

    path: str
    prefix: str
    format: str
    rules: dict[str, Rule] = field(default_factory=dict)
    roots: list[str] = field(default_factory=list)
    public: set[str] = field(default_factory=set)
    root: str | None = None
    mode: str = "voice"
    skip_words: list[str] = field(default_factory=list)
    silences: list[str] = field(default_factory=list)
    locale: str | None = None
    name: str | None = None
    is_hassil: bool = False

    @property
    def language(self) -> str:
        """The language in which its numbers and symbols are said."""
        return self.locale or "en"

    def declare_locale(self, locale: str | None, place: Place) -> None:
        """Record the language that the caller or the file names. They must agree."""
        if not locale:
            return
        if self.locale not in (None, language_of(locale)):
            cause = f"The grammar declares the language {locale}, not {self.locale}"
            raise K2garbError(cause, place, "Leave out --locale, or give a grammar in that language")
        self.locale = language_of(locale)

    def define(self, rule: Rule) -> None:
        """Add a rule under its name, which must be new."""
        if rule.name in self.rules:
            cause = f"The rule {rule.name} is already defined at line {self.rules[rule.name].place.line}"
            raise K2garbError(cause, rule.place, "Rename one, or join them as alternatives")
        self.rules[rule.name] = rule

    def exported(self, name: str, place: Place) -> str:
        """Return the key of a rule that another file uses at ``place``."""
        if name not in self.rules:
            raise K2garbError(f"{self.path} has no rule {name}", place, "Check the rule's name")
        if name not in self.public:
            raise K2garbError(f"The rule {name} of {self.path} is private", place, "Make it public there")
        return self.prefix + name


class Opener(Protocol):
    def __call__(self, path: str, prefix: str, place: Place) -> GrammarFile:
        """Read the file that is named at ``place``, once. Its keys begin with ``prefix`` if that is free."""


def language_of(locale: str | None) -> str:
    """Return "en" for "en-US", "en_GB" or nothing."""
    return (locale or "en").replace("_", "-").partition("-")[0].lower()
