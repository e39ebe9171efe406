"""Write DSTC2's parts as supervisions, its ontology as classes, and one closed vocabulary for all models."""

import json
from pathlib import Path

import click

from k2garb.building.class_files import read_classes
from k2garb.building.texts import TextReader
from k2garb.corpus.recipes.dstc2 import read_dstc2
from k2garb.files import write_text
from k2garb.grammar import load_grammar
from k2garb.lm.evaluation import coverage
from k2garb.manifests.jsonl import write_manifest


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    dstc2, words_of = read_dstc2(corpus), TextReader().sentences
    write_text(out / "classes.json", json.dumps(dstc2.ontology))
    parts = dstc2.split()
    train = words_of([turn.text for turn in parts["train"]])
    for name, turns in parts.items():
        entries = [turn.to_supervision() for turn in turns]
        found = coverage(train, words_of([turn.text for turn in turns]), read_classes([out / "classes.json"]))
        for entry, seen in zip(entries, found.seen, strict=True):
            entry["custom"]["seen"] = seen
        write_manifest(out / f"{name}.jsonl.gz", entries)
    values = [value for values in dstc2.ontology.values() for value in values]
    words = words_of([*(turn.text for turn in dstc2.turns), *values]).words[2:]
    grammar = load_grammar(Path(__file__).with_name("restaurant.jsgf"))
    write_text(out / "vocab.txt", "".join(f"{word}\n" for word in sorted({*words, *grammar.words})))


if __name__ == "__main__":
    main()
