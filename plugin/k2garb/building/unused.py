"""Refusing a configuration that says more than its model can use."""

from k2garb.building.config import Config
from k2garb.errors import K2garbError
from k2garb.grammar import Grammar
from k2garb.lm.training.options import Options

_FOR_A_GRAMMAR = {"grammar", "lists", "preset", "states", "by_state", "text", "heldout", "classes", "vocab", "parser"}
"""What may be given with a strict grammar. It has no use for some, but one configuration should serve every ``lm``."""


def refuse_unused(config: Config, options: Options, grammar: Grammar | None) -> None:
    """Raise an error for a source or an option that the chosen kind of model would ignore."""
    named = _named(config, options, grammar)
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
            named - {"arpa", "grammar", "lists", "classes", "class_rules", "intent", "parser"},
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


def _named(config: Config, options: Options, grammar: Grammar | None) -> set[str]:
    named = {name for name, value in vars(config).items() if value} - {
        "options",
        "settings",
        "lexicon",
        "locale",
        "labels",
    }
    named |= {name for scope in config.states.values() for name in ("text", "heldout") if getattr(scope, name)}
    named = (named | options.given().keys() | ({"grammar"} if grammar else set())) - {"lm", "global_"}
    return named - (set() if options.by_state else {"by_state"})
