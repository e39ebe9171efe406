"""Write AN4's cuts, with the question as each one's state.

A cut's ``part`` divides the training speakers: the grammar was written from ``grammar``, and decoding weights were
chosen on ``dev`` with models of the others' text. The rest are ``spare``.
"""

from pathlib import Path

import click

from k2garb.corpus.recipes.an4 import prepare_an4
from k2garb.manifests.jsonl import write_manifest

GRAMMAR_SPEAKERS = {"fbbh", "mblb", "mcen"}


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    cuts = prepare_an4(corpus)
    others = sorted({cut.supervisions[0].speaker for cut in cuts["train"]} - GRAMMAR_SPEAKERS)
    parts = dict.fromkeys(GRAMMAR_SPEAKERS, "grammar") | {s: ("dev", "spare")[n % 2] for n, s in enumerate(others)}
    every = [*cuts["train"], *cuts["test"]]
    for cut in every:
        cut.supervisions[0].part = parts.get(cut.supervisions[0].speaker, "test")
    for name, without in {"all": (), "train": ("test",), "fit": ("test", "dev")}.items():
        kept = (cut for cut in every if cut.supervisions[0].part not in without)
        write_manifest(out / f"{name}.jsonl.gz", (cut.to_dict() for cut in kept))


if __name__ == "__main__":
    main()
