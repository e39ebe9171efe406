"""``k2garb build``."""

import json
from itertools import starmap
from typing import Any

import click

from k2garb.cli.lists import chosen_lists, context_option
from k2garb.cli.options import field_options, locale_option, settings_options
from k2garb.config.schema import schema
from k2garb.lm.training.options import Options
from k2garb.settings import Settings


@click.command()
@click.argument("config_file", metavar="[CONFIG.yaml]", required=False)
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the language.")
@click.option("--grammar", metavar="PATH", multiple=True, help="A grammar, in any format.")
@click.option("--text", metavar="FILE", multiple=True, help="Sentences, or labelled turns, in any format.")
@click.option("--heldout", metavar="FILE", multiple=True, help="Text to choose on, instead of cross-validating.")
@click.option("--group", metavar="STATE", help="Take only the supervisions of this dialogue state.")
@click.option("--classes", metavar="[NAME=]FILE", multiple=True, help="SRILM classes, YAML, or plain lists.")
@click.option("--list", "lists", metavar="NAME=FILE", multiple=True, help="Replace a rule by a file's members.")
@context_option
@click.option("--class-rule", metavar="RULE", multiple=True, help="A rule of the grammar to make a class.")
@click.option("--arpa", metavar="FILE", help="An n-gram trained elsewhere.")
@click.option("--g", metavar="FILE", help="A finished word automaton, G, from OpenFst or k2.")
@click.option("--words", metavar="FILE", help="The symbol table of --g.")
@click.option("--vocab", metavar="FILE", help="The vocabulary. The text's other words become GARB.")
@click.option("--lexicon", metavar="FILE", help="Further spellings of words.")
@click.option("--intent", metavar="NAME", help="The intent of every command, if there is no grammar.")
@click.option("--preset", metavar="NAME", help="A system of ten Bosch's paper: grammar, slm1, slm1+g or slm2.")
@click.option("--labels/--no-labels", default=None, help="Learn from the text's intents and slots.  [default: on]")
@click.option("--parser", metavar="NAME", help="The parser of sentences outside the grammar, or none.  [default: auto]")
@locale_option
@field_options(Options)
@click.option("--garbage-from-text", is_flag=True, default=None, help="Train GARB on filled pauses and fragments.")
@settings_options
@click.option("--forget-tuning", is_flag=True, help="Drop what `k2garb tune` stored in DIR.")
@click.option("--json", "as_json", is_flag=True, help="Say what was chosen in JSON.")
def build(
    config_file: str | None, output: str, class_rule: tuple[str, ...], forget_tuning: bool, as_json: bool, **given: Any
) -> None:
    """Compile grammars, text and classes into a stored language, and say what was chosen.

    Options override CONFIG.yaml. The settings of decoding are stored, and `decode` can override them.
    An n-gram or a mixture has its own defaults for --lm-scale, --word-bonus, --blank-penalty, --separator-penalty and
    --multiple-commands: see docs/building.md.
    """
    from k2garb.building.build import build_language
    from k2garb.building.config import Config, RuleList, read_config
    from k2garb.building.earlier_tuning import with_earlier_tuning
    from k2garb.building.summary import shortened, summary

    options, settings = (
        {name: value for name in schema(record) if (value := given.pop(name)) is not None}
        for record in (Options, Settings)
    )
    lists = tuple(starmap(RuleList, chosen_lists(given.pop("lists"), given.pop("context")).items()))
    config = Config(**given, lists=lists, class_rules=dict.fromkeys(class_rule), options=options, settings=settings)
    language = build_language(read_config(config_file).overridden(config) if config_file else config)
    language, notes = (language, []) if forget_tuning else with_earlier_tuning(language, output)
    language.save(output)
    for note in [*shortened(language.report.get("notes", [])), *notes]:
        click.echo(note, err=True)
    click.echo(json.dumps(language.report) if as_json else summary(language))
