"""Write the script of simulated bathroom-design dialogues, from users.yaml. The grammars play no part in it."""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import yaml

from k2garb.manifests.jsonl import Entry, write_manifest

USERS = yaml.safe_load((Path(__file__).parent / "users.yaml").read_text())
DATABASES = {"A": ("naive", 6), "B": ("naive", 11), "C": ("expert", 4), "tune": ("naive", 6)}
"""Each database's kind of user, and its number of dialogues. One expert has all of C's, and `tune` is untested."""

OFF_TOPIC, GLOBAL, FREE, OPENER, HESITATION = 0.1, 0.08, 0.3, 0.08, 0.15


def answer(state: dict[str, Any], naive: bool, chance: random.Random) -> Entry:
    """Return the words, the meaning and the pen events of one turn."""
    if naive and chance.random() < state["silent"]:
        gestures = [pen(state["pen"], chance)] if "pen" in state else []
        return {"text": "", "gestures": gestures}
    if naive and chance.random() < OFF_TOPIC:
        return {"text": chance.choice(USERS["off_topic"]), "off_topic": True}
    answers = USERS["global"] if chance.random() < GLOBAL else state
    intent, template = chance.choice(answers["free" if naive and chance.random() < FREE else "plain"]).split(": ")
    slots = {name: chance.choice(USERS["values"][name]) for name in re.findall(r"{(\w+)}", template)}
    words = template.format(**slots).split()
    if naive and chance.random() < HESITATION:
        at = chance.randrange(len(words))
        repeated = words[at].partition("@")[0]
        words[at:at] = [chance.choice([*USERS["fillers"], repeated]), "[pause]"]
    if naive and chance.random() < OPENER:
        words[:0] = [*chance.choice(USERS["openers"]).split(), "[pause]"]
    said = [word.partition("@") for word in words if word != "[pause]"]
    gestures = [{**pen(kind, chance), "word": index} for index, (_, _, kind) in enumerate(said) if kind]
    return {"text": re.sub(r"@\w+", "", " ".join(words)), "intent": intent, "slots": slots, "gestures": gestures}


def pen(kind: str, chance: random.Random) -> Entry:
    return {"type": "draw" if kind == "draw" else "point", "target": chance.choice(USERS["targets"][kind])}


def turns(databases: Iterable[str]) -> Iterator[Entry]:
    for database in databases:
        expertise, dialogues = DATABASES[database]
        for number in range(1, dialogues + 1):
            dialogue = f"{database}{number:02}"
            chance = random.Random(dialogue)
            for turn, name in enumerate(USERS["dialogue"]):
                yield {
                    "id": f"{dialogue}-{turn:02}",
                    "speaker": dialogue if expertise == "naive" else database,
                    "database": database,
                    "expertise": expertise,
                    "dialogue": dialogue,
                    "turn": turn,
                    "state": name,
                    "prompt": USERS["states"][name]["prompt"],
                    **answer(USERS["states"][name], expertise == "naive", chance),
                }


@click.command()
@click.argument("script", type=Path)
@click.argument("databases", type=click.Choice(list(DATABASES)), nargs=-1, required=True)
def main(script: Path, databases: tuple[str, ...]) -> None:
    write_manifest(script, turns(databases))


if __name__ == "__main__":
    main()
