"""Write the coffee benchmark's slot lists as classes, and several draws of 50 of its example sentences."""

import json
import random
from pathlib import Path

import click
import yaml

from k2garb.files import read_text, write_text

DRAWS = 5


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    slots = yaml.safe_load(read_text(corpus / "data/rhino/coffee_maker.yaml"))["context"]["slots"]
    write_text(out / "slots.json", json.dumps(slots))
    examples = read_text(corpus / "data/watson/corpus.txt").strip().split("\n")
    for seed in range(DRAWS):
        write_text(out / f"examples-{seed}.txt", "\n".join(random.Random(seed).sample(examples, 50)) + "\n")


if __name__ == "__main__":
    main()
