"""The options that choose a language, for ``decode`` and ``listen``."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from k2garb.cli.lists import chosen_lists
from k2garb.cli.options import state_option, together

if TYPE_CHECKING:
    from k2garb.language.language import Language


language_options = together(
    click.option("--grammar", "grammars", metavar="PATH", multiple=True, help="A grammar; may be repeated."),
    click.option(
        "--preset", type=click.Choice(["grammar", "slm1", "slm1+g", "slm2"]), help="One of ten Bosch's systems."
    ),
    click.option("--lang", metavar="DIR", help="A language that `k2garb build` stored."),
    click.option("--list", "lists", metavar="NAME=FILE", multiple=True, help="Replace a rule by a file's members."),
    click.option("--lexicon", metavar="FILE", help="More spellings for words."),
    state_option("The dialogue state, in place of a cut's own."),
)


def chosen_language(
    grammars: tuple[str, ...],
    preset: str | None,
    lang: str | None,
    lists: tuple[str, ...],
    lexicon: str | None,
    locale: str | None = None,
    context: tuple[str, ...] = (),
) -> "Language":
    """Return the language that ``language_options``, ``locale_option`` and ``context_option`` describe."""
    from k2garb.grammar import load_grammar
    from k2garb.language.language import Language
    from k2garb.tokens.lexicon import read_lexicon

    if bool(grammars) == bool(lang) or (lang and preset):
        raise click.UsageError("Give either --grammar FILE, with --preset if you like, or --lang DIR.")
    chosen = chosen_lists(lists, context)
    if lang:
        language = Language.load(lang)
        if locale not in (None, language.locale):
            raise click.UsageError(f"The language was built for the locale {language.locale}. Leave out --locale.")
        language = language.with_lists(chosen) if chosen else language
    else:
        grammar = load_grammar(*grammars, locale=locale)
        grammar = grammar.with_lists(chosen) if chosen else grammar
        if preset:
            from k2garb.building.build import preset_language

            language = preset_language(grammar, preset)
        else:
            language = Language.from_grammar(grammar)
    if lexicon:
        language = replace(language, lexicon={**language.lexicon, **read_lexicon(lexicon)})
    return language
