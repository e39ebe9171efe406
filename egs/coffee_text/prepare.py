"""Write the coffee benchmark's test orders, its slot lists as classes, and several draws of 50 example sentences."""

import json
import random
from pathlib import Path

import click
import yaml

from k2garb.corpus.recipes.coffee import prepare_coffee
from k2garb.files import read_text, write_text
from k2garb.manifests.jsonl import write_manifest

DRAWS = 5
TUNING_IDS = ("0", "1", "2", "3")
"""How the ids start of the orders that egs/coffee tunes on."""


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    tested = (cut for cut in prepare_coffee(corpus) if not cut.id.startswith(TUNING_IDS))
    write_manifest(out / "orders.jsonl.gz", (cut.to_dict() for cut in tested))
    slots = yaml.safe_load(read_text(corpus / "data/rhino/coffee_maker.yaml"))["context"]["slots"]
    write_text(out / "slots.json", json.dumps(slots))
    examples = read_text(corpus / "data/watson/corpus.txt").strip().split("\n")
    for seed in range(DRAWS):
        write_text(out / f"examples-{seed}.txt", "\n".join(random.Random(seed).sample(examples, 50)) + "\n")


if __name__ == "__main__":
    main()
