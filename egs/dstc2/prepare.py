"""Write DSTC2's parts as supervisions, its ontology as classes, and one closed vocabulary for all models."""

import json
from pathlib import Path

import click

from k2garb.building.texts import TextReader
from k2garb.corpus.dstc2 import read_dstc2
from k2garb.corpus.manifests import write_manifest
from k2garb.files import write_text
from k2garb.grammar import load_grammar


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    dstc2 = read_dstc2(corpus)
    parts = dstc2.split()
    train = parts.pop("train")
    parts |= {"train-100": train[:100], "train-1000": train[:1000], "train-all": train}
    for name, turns in parts.items():
        write_manifest(out / f"{name}.jsonl.gz", (turn.to_supervision() for turn in turns))
    write_text(out / "classes.json", json.dumps(dstc2.ontology))
    values = [value for values in dstc2.ontology.values() for value in values]
    words = TextReader().sentences([*(turn.text for turn in dstc2.turns), *values]).words[2:]
    grammar = load_grammar(Path(__file__).with_name("restaurant.jsgf"))
    write_text(out / "vocab.txt", "".join(f"{word}\n" for word in sorted({*words, *grammar.words})))


if __name__ == "__main__":
    main()
