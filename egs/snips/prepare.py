"""Write the first requests of each intent as a training set."""

import json
from collections import Counter
from pathlib import Path

import click
from measures import read_requests

from k2garb.files import write_text


@click.command()
@click.argument("source", type=Path)
@click.argument("out", type=Path)
@click.option("--each", default=70, help="Requests an intent.")
def main(source: Path, out: Path, each: int) -> None:
    counts, lines = Counter[str](), []
    for request in read_requests(source):
        counts[request["intent"]] += 1
        if counts[request["intent"]] <= each:
            lines.append(json.dumps(request, ensure_ascii=False) + "\n")
    write_text(out, "".join(lines))


if __name__ == "__main__":
    main()
