"""Write a grammar as a hurried author would: each request as a template, and each slot's values as a list."""

from collections import defaultdict
from pathlib import Path

import click
from measures import labels_of, read_requests

from k2garb.files import write_text
from k2garb.text.spoken import spoken_words


@click.command()
@click.argument("requests", type=Path)
@click.argument("values", type=Path)
@click.argument("out", type=Path)
def main(requests: Path, values: Path, out: Path) -> None:
    """Take the templates from REQUESTS, and the lists from the requests in VALUES."""
    rows, templates, lists = read_requests(requests), defaultdict(set), defaultdict(set)
    for row, label in zip(rows, labels_of(rows), strict=True):
        text = f" {' '.join(spoken_words(row['text']))} "
        for name, value in sorted(label.slots, key=lambda slot: (-len(slot[1]), slot)):
            text = text.replace(f" {value} ", f" <{name}> {{{name}}} ", 1)
        if text.count("<") == len(label.slots):
            templates[label.intent].add(text.strip())
    for label in labels_of(read_requests(values)):
        for name, value in label.slots:
            lists[name].update([value] if value.replace(" ", "").replace("'", "").isalpha() else [])
    rules = [f"public <{intent}> = {' | '.join(sorted(each))};" for intent, each in templates.items()]
    rules += [f"<{name}> = {' | '.join(sorted(each))};" for name, each in sorted(lists.items())]
    write_text(out, "\n".join(["#JSGF V1.0;", "grammar snips;", *rules, ""]))


if __name__ == "__main__":
    main()
