"""Write AN4's training and test cuts."""

from pathlib import Path

import click

from k2garb.corpus.an4 import prepare_an4
from k2garb.corpus.manifests import write_manifest


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    for part, cuts in prepare_an4(corpus).items():
        write_manifest(out / f"{part}.jsonl.gz", (cut.to_dict() for cut in cuts))


if __name__ == "__main__":
    main()
