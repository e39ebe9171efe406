"""Building a language from a configuration."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from k2garb.building.config import NO_PARSER, Config, Scope
from k2garb.building.harmless import harmless_phrases
from k2garb.building.labels import LabelledText, labelled_text
from k2garb.building.material import read_material
from k2garb.building.sources import read_text_file
from k2garb.building.states import Roots, read_grammars
from k2garb.building.unused import refuse_unused
from k2garb.errors import K2garbError
from k2garb.grammar import Grammar
from k2garb.graph.import_g import import_g
from k2garb.language import defaults
from k2garb.language.kinds import NgramMixture
from k2garb.language.language import Language
from k2garb.lm.classes import Classes
from k2garb.lm.states import PEN, State
from k2garb.lm.training.train import train
from k2garb.nlu.parsers import parser_names, train_parser
from k2garb.tokens.lexicon import read_lexicon


def build_language(config: Config, grammar: Grammar | None = None) -> Language:
    """Read the configuration's files and train its model. Nothing is written.

    The language's ``report`` says what was chosen, and under ``notes`` what was wrong with any labels.

    :param grammar: one that is already loaded, beside any that the configuration names.
    """
    options, settings = config.resolved()
    if config.parser not in (None, NO_PARSER) and config.parser not in (names := parser_names()):
        raise K2garbError(
            f"There is no parser {config.parser!r}", remedy=f"Use one of: {', '.join(names)}, {NO_PARSER}"
        )
    grammar, roots = read_grammars(config, grammar)
    if grammar and grammar.has_conditions and not _asks_for_an_ngram(config):
        config = replace(config, options={**config.options, "lm": "grammar"})
        options, settings = config.resolved()
    roots = {} if options.by_state is False else roots
    refuse_unused(config, options, grammar)
    lexicon = read_lexicon(config.lexicon) if config.lexicon else {}
    locale = config.locale_with(grammar)
    if config.g:
        language = import_g(config.g, config.words, locale=locale)
    elif options.lm == "grammar" and grammar:
        language = _strict_language(config, grammar, roots)
    else:
        language = _ngram_language(config, grammar, roots)
    language.check_intents(settings)
    learnt_states = language.learnt_states or options.by_state is False
    return replace(language, lexicon=lexicon, settings=settings, locale=locale, learnt_states=learnt_states)


def preset_language(grammar: Grammar, preset: str) -> Language:
    """Return one of the systems of ten Bosch's paper: ``grammar``, ``slm1``, ``slm1+g`` or ``slm2``."""
    return build_language(Config(preset=preset), grammar)


def _asks_for_an_ngram(config: Config) -> bool:
    has_text = any(scope.text for scope in config.states.values()) or config.text
    return bool(has_text or config.arpa or config.class_rules or config.resolved()[0].given().keys() - {"by_state"})


def _strict_language(config: Config, grammar: Grammar, roots: Roots) -> Language:
    """Of the text it uses only the labelled turns, for their harmless phrases."""
    scopes: list[Config | Scope] = [] if config.labels is False else [config, *config.states.values()]
    labels = (label for scope in scopes for path in scope.text for label in read_text_file(path, None, None).labels)
    labelled = labelled_text(labels, grammar, Classes(), config.locale_with(grammar))
    language = replace(
        Language.from_grammar(grammar),
        subword=_unless_set(defaults.GRAMMAR_SUBWORD, config),
        dialogue={name: State(own) for name, own in roots.items()},
    )
    return _with_lessons(language, labelled, config)


def _ngram_language(config: Config, grammar: Grammar | None, roots: Roots) -> Language:
    options = config.resolved()[0]
    material = read_material(config, grammar, roots)
    model, first_pass, report, dialogue = train(material.data, options)
    rescored, turns = options.rescore or NgramMixture.rescored, material.labelled.turns
    mixture = NgramMixture(model, first_pass, rescored, grammar, config.intent, locale=config.locale_with(grammar))
    can_parse = not grammar.has_conditions if grammar else any(turn.intent or turn.spans for turn in turns)
    if can_parse and config.parser != NO_PARSER:
        parser = train_parser(turns, mixture.domain(material.data.derived), config.parser or "auto")
        mixture = replace(
            mixture, parser=parser, labelled_intents=sorted({turn.intent for turn in turns if turn.intent})
        )
    language = Language.of(
        mixture.within_budget(),
        subword=_unless_set(defaults.NGRAM_SUBWORD, config),
        dialogue=dialogue,
        learnt_states=any(state and state.removesuffix(PEN) not in roots for state in material.data.labels),
        written=material.reader.places,
        report=report | {"notes": material.reader.notes},
    )
    return _with_lessons(language, material.labelled, config)


def _with_lessons(language: Language, labelled: LabelledText, config: Config) -> Language:
    """Add the harmless phrases that labelled turns show, and the report on those turns."""
    turns, grammar = labelled.turns + labelled.unsound, language.grammar
    if not turns:
        return language
    harmless = harmless_phrases(turns, grammar, config.locale_with(grammar)) if grammar else ()
    notes = [*language.report.get("notes", ()), *labelled.problems]
    report = {**language.report, "labelled": len(labelled.turns), "notes": notes}
    return replace(language, harmless=harmless, report=report)


def _unless_set(weights: Mapping[str, Any], config: Config) -> dict[str, Any]:
    return {name: value for name, value in weights.items() if config.settings.get(name) is None}
