"""Reading all that a language model is trained from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from k2garb.building.class_files import read_classes
from k2garb.building.config import NO_PARSER, Config, Scope
from k2garb.building.labels import LabelledText, labelled_text
from k2garb.building.slot_classes import slot_classes
from k2garb.building.states import Roots, with_labels
from k2garb.building.texts import TextReader, Turns, read_vocabulary
from k2garb.errors import K2garbError, Place
from k2garb.grammar import Grammar
from k2garb.grammar.tree import BUILTIN
from k2garb.lm.arpa import read_arpa
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.imported import as_spoken
from k2garb.lm.sentences import vocabulary
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.from_grammar import list_classes, rule_class
from k2garb.lm.training.garbage import without_runs
from k2garb.lm.training.options import Options
from k2garb.result import GARB


class Material(NamedTuple):
    """What was read.

    :param reader: has where the unusual words were written, and notes on the files.
    """

    data: TrainingData
    labelled: LabelledText
    reader: TextReader


def read_material(config: Config, grammar: Grammar | None, roots: Roots) -> Material:
    """Read the configuration's classes, text, vocabulary and ARPA model."""
    options, settings = config.resolved()
    locale = config.locale_with(grammar)
    classes = Classes([*_rule_classes(config, grammar, locale), *read_classes(config.classes, locale).values()])
    names = [*(each.name for each in classes.values()), *(grammar.rule_names if grammar else ())]
    reader = TextReader(names, locale, bool(config.garbage_from_text), config.group)
    scopes: list[tuple[str | None, Config | Scope]] = [(None, config), *config.states.items()]
    trained = Turns.joined(reader.turns(scope.text, name) for name, scope in scopes).first(options.first)
    tested = Turns.joined(reader.turns(scope.heldout, name) for name, scope in scopes)
    text, heldout = trained.text, tested.text
    named = [word[1:-1] for word in vocabulary(text.words, heldout.words)[2:] if word[0] == "<" and word not in classes]
    classes = Classes([*classes.values(), *(_rule_class(grammar, name, None, reader.locale) for name in named)])

    labelled = labelled_text(() if config.labels is False else trained.labels, grammar, classes, locale, config.intent)
    derived = []
    if labelled.turns and options.lm != "ngram" and config.parser != NO_PARSER:
        lists = Classes([*(list_classes(grammar) if grammar else ()), *classes.values()])
        derived = slot_classes(labelled.turns, lists, names)
        classes = Classes([*classes.values(), *derived])

    words = read_vocabulary(config.vocab, locale) if config.vocab else []
    if config.vocab:
        members = (word for each in classes.values() for word in each.fsa.symbols[1:])
        known = vocabulary(words, grammar.words if grammar else (), members, classes, [GARB])
        unknown = GARB if settings.garbage or config.garbage_from_text else None
        text, heldout = text.over(known, unknown), heldout.over(known, unknown)
    data = TrainingData(
        without_runs(text),
        grammar,
        classes,
        without_runs(heldout) or None,
        words,
        as_spoken(read_arpa(config.arpa), classes, Place(str(config.arpa)), locale) if config.arpa else None,
        _all_states(config, options, roots, trained),
        trained.states + tested.states,
        [each.name for each in derived],
    )
    return Material(data, labelled, reader)


def _all_states(config: Config, options: Options, roots: Roots, trained: Turns) -> Roots:
    if options.by_state or (options.by_state is None and (roots or options.lm != "ngram") and not config.group):
        roots = with_labels(roots, trained.states)
    if options.by_state and not roots:
        raise K2garbError("There are no dialogue states", remedy="Give supervisions with a custom 'state', or 'states'")
    return roots


def _rule_class(grammar: Grammar | None, name: str, place: Place | None, locale: str) -> WordClass:
    if grammar is None or name not in grammar.rule_names:
        if name.startswith(BUILTIN):
            return WordClass.of_builtin(name, place=place, locale=locale)
        place = place or (Place(grammar.main_rule.place.path) if grammar else None)
        raise K2garbError(f"The class {name} is not defined", place, "Name a rule of the grammar")
    return rule_class(grammar, name)


def _rule_classes(config: Config, grammar: Grammar | None, locale: str) -> Iterator[WordClass]:
    for name, place in config.class_rules.items():
        each = _rule_class(grammar, name, place, locale)
        if grammar and not np.isfinite(each.fsa.final).any():
            raise K2garbError(f"The class {name} is empty", place or grammar.main_rule.place, "Give it a member")
        yield each
