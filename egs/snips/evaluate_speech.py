"""Score decoded clips, beside parsing the acoustic model's greedy text and parsing the requests as typed."""

from pathlib import Path

import click
from measures import judge, labels_of, read_requests, show

from k2garb.decoding.text import parse_text
from k2garb.language.language import Language
from k2garb.result import Result


@click.command()
@click.argument("lang", type=Path)
@click.argument("test", type=Path)
@click.argument("decoded", type=Path)
def main(lang: Path, test: Path, decoded: Path) -> None:
    language, by_id = Language.load(lang), {request["id"]: request for request in read_requests(test)}
    settings = language.settings_for(None, False)
    results = [Result.from_dict(entry) for entry in read_requests(decoded)]
    requests = [by_id[Path(result.id).stem] for result in results]
    labels = labels_of(requests)
    show("typed", judge(labels, [parse_text(language, request["text"], settings) for request in requests]))
    show("greedy text", judge(labels, [parse_text(language, result.greedy, settings) for result in results]))
    show("decoded", judge(labels, results))


if __name__ == "__main__":
    main()
