"""Write SCOUT's training text, its words with the grammar's, and the script of the turns to voice."""

import random
from pathlib import Path

import click

from k2garb.building.texts import TextReader
from k2garb.corpus.recipes.scout import prepare_scout
from k2garb.files import write_text
from k2garb.grammar import load_grammar
from k2garb.manifests.jsonl import write_manifest

GRAMMAR = Path(__file__).parent / "robot.jsgf"
VOICED = {"dev": 100, "test": 280}


@click.command()
@click.argument("corpus", type=Path)
@click.argument("data", type=Path)
def main(corpus: Path, data: Path) -> None:
    """Each voiced part is a random sample of the turns that the transcribers could make out."""
    parts = prepare_scout(corpus)
    write_manifest(data / "train.jsonl.gz", parts["train"])
    words = {*TextReader().read([data / "train.jsonl.gz"]).used_words(), *load_grammar(GRAMMAR).words}
    write_text(data / "words.txt", "".join(f"{word}\n" for word in sorted(words - {"<s>", "</s>"})))
    script = []
    for part, size in VOICED.items():
        clear = [turn for turn in parts[part] if "[unintelligible]" not in turn["text"]]
        for turn in random.Random(0).sample(clear, size):
            script.append({"id": turn["id"], "speaker": turn["speaker"], "text": turn["text"], "part": part})
    write_manifest(data / "script.jsonl", sorted(script, key=lambda turn: turn["id"]))


if __name__ == "__main__":
    main()
