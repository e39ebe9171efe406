"""Write AN4's cuts, with the question as each one's state.

``fit`` and ``dev`` divide the training speakers, so that weights can be tried without the test speakers.
"""

from pathlib import Path

import click

from k2garb.corpus.an4 import prepare_an4
from k2garb.corpus.manifests import write_manifest

GRAMMAR_SPEAKERS = {"fbbh", "mblb", "mcen"}


@click.command()
@click.argument("corpus", type=Path)
@click.argument("out", type=Path)
def main(corpus: Path, out: Path) -> None:
    parts = {name: list(cuts) for name, cuts in prepare_an4(corpus).items()}
    speakers = {cut.id: cut.supervisions[0].speaker for cut in parts["train"]}
    dev = sorted(set(speakers.values()) - GRAMMAR_SPEAKERS)[::2]
    parts["fit"] = [cut for cut in parts["train"] if speakers[cut.id] not in dev]
    parts["dev"] = [cut for cut in parts["train"] if speakers[cut.id] in dev]
    parts["all"] = parts["dev"] + parts["test"]  # All that is decoded.
    for name, cuts in parts.items():
        write_manifest(out / f"{name}.jsonl.gz", (cut.to_dict() for cut in cuts))


if __name__ == "__main__":
    main()
