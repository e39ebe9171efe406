"""Building a language from a configuration."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from k2garb.building.class_files import read_classes
from k2garb.building.config import Config
from k2garb.building.states import Roots, read_grammars, with_labels
from k2garb.building.texts import TextReader, Turns, read_vocabulary
from k2garb.errors import K2garbError, Place
from k2garb.grammar import Grammar
from k2garb.grammar.tree import BUILTIN
from k2garb.graph.import_g import import_g
from k2garb.language import defaults
from k2garb.language.kinds import NgramMixture
from k2garb.language.language import Language
from k2garb.lm.arpa import read_arpa
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.imported import as_spoken
from k2garb.lm.sentences import vocabulary
from k2garb.lm.states import PEN, State
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.from_grammar import rule_class
from k2garb.lm.training.garbage import without_runs
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train
from k2garb.result import GARB
from k2garb.tokens.lexicon import read_lexicon

_FOR_A_GRAMMAR = {"grammar", "lists", "preset", "states", "by_state", "text", "heldout", "classes", "vocab"}
"""What may be given with a strict grammar. It reads no text, but one configuration should serve every ``lm``."""


def build_language(config: Config, grammar: Grammar | None = None) -> Language:
    """Read the configuration's files and train its model. Nothing is written.

    :param grammar: one that is already loaded, beside any that the configuration names.
    """
    options, settings = config.resolved()
    grammar, roots = read_grammars(config, grammar)
    roots = {} if options.by_state is False else roots
    _check(config, options, grammar)
    lexicon = read_lexicon(config.lexicon) if config.lexicon else {}
    locale = locale_of(config, grammar)
    if config.g:
        language = replace(import_g(config.g, config.words, lexicon, locale), settings=settings)
    elif options.lm == "grammar" and grammar:
        language = replace(
            Language.from_grammar(grammar, lexicon),
            settings=settings,
            subword=_unless_set(defaults.GRAMMAR_SUBWORD, config),
            dialogue={name: State(own) for name, own in roots.items()},
            learnt_states=options.by_state is False,
        )
    else:
        material, places = read_material(config, grammar, roots)
        model, first_pass, report, dialogue = train(material, options)
        mixture = NgramMixture(model, first_pass, options.rescore or NgramMixture.rescored, grammar, config.intent)
        language = Language.of(
            mixture.within_budget(),
            lexicon=lexicon,
            settings=settings,
            subword=_unless_set(defaults.NGRAM_SUBWORD, config),
            locale=locale,
            written=places,
            report=report,
            dialogue=dialogue,
            learnt_states=options.by_state is False or any(label and label.removesuffix(PEN) not in roots for label in material.labels),
        )
    language.check_intents(settings)
    return language


def locale_of(config: Config, grammar: Grammar | None) -> str:
    """Return the grammar's locale, or else the configuration's."""
    return grammar.main_rule.language if grammar else config.locale or "en"


def _unless_set(weights: Mapping[str, Any], config: Config) -> dict[str, Any]:
    return {name: value for name, value in weights.items() if config.settings.get(name) is None}


def preset_language(grammar: Grammar, preset: str) -> Language:
    """Return one of the systems of ten Bosch's paper: ``grammar``, ``slm1``, ``slm1+g`` or ``slm2``."""
    return build_language(Config(preset=preset), grammar)


def read_material(config: Config, grammar: Grammar | None, roots: Roots) -> tuple[TrainingData, dict[str, Place]]:
    """Return what the model is trained from, and where its unusual words were written."""
    options, settings = config.resolved()
    language = locale_of(config, grammar)
    classes = Classes([*_rule_classes(config, grammar), *read_classes(config.classes, language).values()])
    names = [*(each.name for each in classes.values()), *(grammar.rule_names if grammar else ())]
    reader = TextReader(names, language, bool(config.garbage_from_text), config.group)
    scopes: list[tuple[str | None, Any]] = [(None, config), *config.states.items()]
    text, labels = Turns.joined(reader.turns(scope.text, name) for name, scope in scopes).first(options.first)
    heldout, more = Turns.joined(reader.turns(scope.heldout, name) for name, scope in scopes)
    if options.by_state or (options.by_state is None and (roots or options.lm != "ngram") and not config.group):
        roots = with_labels(roots, labels)
    if options.by_state and not roots:
        raise K2garbError("There are no dialogue states", remedy="Give supervisions with a custom 'state', or 'states'")
    named = [word[1:-1] for word in text.words[2:] + heldout.words[2:] if word[0] == "<" and word not in classes]
    classes = Classes([*classes.values(), *(_rule_class(grammar, name, None) for name in named)])

    words = read_vocabulary(config.vocab, language) if config.vocab else []
    if config.vocab:
        members = (word for each in classes.values() for word in each.fsa.symbols[1:])
        known = vocabulary(words, grammar.words if grammar else (), members, classes, [GARB])
        unknown = GARB if settings.garbage or config.garbage_from_text else None
        text, heldout = text.over(known, unknown), heldout.over(known, unknown)
    given = as_spoken(read_arpa(config.arpa), classes, Place(str(config.arpa)), language) if config.arpa else None
    text, heldout = without_runs(text), without_runs(heldout)
    return TrainingData(text, grammar, classes, heldout or None, words, given, roots, labels + more), reader.places


def _rule_class(grammar: Grammar | None, name: str, place: Place | None) -> WordClass:
    if grammar is None or name not in grammar.rule_names:
        if name.startswith(BUILTIN):
            return WordClass.of_builtin(name, place=place)
        place = place or (Place(grammar.main_rule.place.path) if grammar else None)
        raise K2garbError(f"The class {name} is not defined", place, "Name a rule of the grammar")
    return rule_class(grammar, name)


def _rule_classes(config: Config, grammar: Grammar | None) -> Iterator[WordClass]:
    for name, place in config.class_rules.items():
        each = _rule_class(grammar, name, place)
        if grammar and not np.isfinite(each.fsa.final).any():
            raise K2garbError(f"The class {name} is empty", place or grammar.main_rule.place, "Give it a member")
        yield each


def _check(config: Config, options: Options, grammar: Grammar | None) -> None:
    """Refuse what would be ignored."""
    named = {name for name, value in vars(config).items() if value} - {"options", "settings", "lexicon", "locale"}
    named |= {name for scope in config.states.values() for name in ("text", "heldout") if getattr(scope, name)}
    named = (named | options.given().keys() | ({"grammar"} if grammar else set())) - {"lm", "global_"}
    named -= set() if options.by_state else {"by_state"}
    if not named & {"grammar", "text", "arpa", "g", "classes", "vocab"}:
        raise K2garbError("There is nothing to build from", remedy="Give --grammar, --text or --arpa")
    if options.lm == "grammar" and not grammar:
        raise K2garbError("A strict grammar needs a grammar", remedy="Give --grammar")
    arpa_alone = config.arpa and (options.lm == "ngram" or not named & {"grammar", "text"})
    garbage = options.garbage_ratio or options.garbage_probability
    for what, applies, unused in (
        ("A finished G", config.g, named - {"g", "words"}),
        ("A strict grammar", options.lm == "grammar", named - _FOR_A_GRAMMAR),
        (
            "An ARPA model alone",
            arpa_alone,
            named - {"arpa", "grammar", "lists", "classes", "class_rules", "intent"},
        ),
        ("A build without --g", not config.g, {"words"}),
        ("A model without a grammar", not grammar, {"merge", "balance", "grammar_weight", "sample"}),
        ("A model with a grammar, whose rules name the intents,", grammar, {"intent"}),
        ("A model without text", not named & {"text", "heldout"}, {"group", "garbage_from_text", "first"}),
        ("A model with dialogue states", options.by_state is not False and named & {"states", "by_state"}, {"floor"}),
        ("One n-gram", options.lm == "ngram", {"grammar_weight"}),
        ("A model without --sample", not options.sample, {"max_words", "seed"}),
        ("A model without a garbage ratio or probability", not garbage, {"garbage_at"}),
        ("A model with a garbage ratio", options.garbage_ratio, {"garbage_probability"}),
    ):
        if applies and unused & named:
            raise K2garbError(f"{what} has no use for {', '.join(sorted(unused & named))}", remedy="Leave that out")
