"""Score a built language on the typed requests that are outside its grammar, as ``k2garb parse`` understands them."""

import time
from pathlib import Path
from statistics import median

import click
from measures import judge, labels_of, read_requests, show

from k2garb.decoding.text import parse_text
from k2garb.language.language import Language


@click.command()
@click.argument("lang", type=Path)
@click.argument("test", type=Path)
@click.option("--off-topic", type=Path, help="Sentences that are no request, each the last field of a line.")
def main(lang: Path, test: Path, off_topic: Path | None) -> None:
    language, requests = Language.load(lang), read_requests(test)
    settings = language.settings_for(None, False)
    results, times = [], []
    for request in requests:
        start = time.process_time()
        results.append(parse_text(language, request["text"], settings))
        times.append(time.process_time() - start)
    outside = [n for n, result in enumerate(results) if not result.in_grammar]
    figures = judge(labels_of([requests[n] for n in outside]), [results[n] for n in outside])
    figures |= {"outside the grammar": len(outside) / len(results), "median CPU ms": 1000 * median(times)}
    if off_topic:
        others = [line.split("\t")[-1] for line in off_topic.read_text("utf-8").splitlines()]
        accepted = sum(parse_text(language, text, settings).status == "accepted" for text in others)
        figures["off-topic accepted"] = accepted / len(others)
    show(lang.name, figures)


if __name__ == "__main__":
    main()
