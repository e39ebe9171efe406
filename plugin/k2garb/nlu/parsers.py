"""Finding a parser's trainer by name, and storing what it trained."""

from collections.abc import Mapping, Sequence
from typing import Any

from k2garb.nlu.learnt.training import LearntTrainer
from k2garb.nlu.parser import Domain, GetArray, LabelledTurn, Parser, ParserTrainer, PutArray
from k2garb.plugins import find_plugin, plugin_names

GROUP = "k2garb.parsers"
_BUILTIN = {"auto": LearntTrainer(), "crf": LearntTrainer(encoder=False), "encoder": LearntTrainer(encoder=True)}


def parser_names() -> list[str]:
    """Return the names of the built-in parsers, then those of installed ones."""
    return plugin_names(GROUP, _BUILTIN)


def train_parser(turns: Sequence[LabelledTurn], domain: Domain, name: str = "auto") -> Parser:
    """Train a parser on labelled turns, of which there may be none, and on the domain's grammar and lists."""
    return _trainer(name).train(turns, domain)


def parser_to_json(parser: Parser, put: PutArray) -> dict[str, Any]:
    return {"name": parser.name, "parser": parser.to_json(put)}


def parser_from_json(data: Mapping[str, Any], get: GetArray) -> Parser:
    return _trainer(data["name"]).from_json(data["parser"], get)


def _trainer(name: str) -> ParserTrainer:
    return find_plugin(GROUP, name, _BUILTIN)
