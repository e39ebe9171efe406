"""The corpora behind the paths that a user gives: tables, manifests, and folders of manifests."""

from itertools import chain
from pathlib import Path

from k2garb.corpus.from_table import TableOptions, table_corpus
from k2garb.corpus.turns import Corpus, is_manifest_row, manifest_corpus
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.manifests.jsonl import Entry, Row, is_json, json_rows, read_json_rows


def read_corpora(path: Pathlike, options: TableOptions | None = None) -> list[Corpus]:
    """Read a table, a cut or supervision manifest, a Shar folder, or what ``prepare`` wrote: a corpus a part."""
    path = Path(path)
    if not path.is_dir():
        corpora = [_file_corpus(path, options or TableOptions())]
    else:
        folders = [path] if _manifests(path) else [each for each in sorted(path.iterdir()) if _manifests(each)]
        corpora = [_manifest_corpus(folder.resolve().name, _manifests(folder)) for folder in folders]
    if not any(corpus.turns or corpus.problems for corpus in corpora):
        remedy = "Give a table with a turn a row, a cut or supervision manifest, or the folder that prepare wrote"
        raise K2garbError("There are no turns", Place(str(path)), remedy)
    return corpora


def _manifests(folder: Path) -> list[Path]:
    patterns = ("cuts.jsonl.gz", "cuts.jsonl", "cuts.[0-9]*.jsonl*", "supervisions.jsonl.gz", "supervisions.jsonl")
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in patterns)), [])


def _file_corpus(path: Path, options: TableOptions) -> Corpus:
    text = read_text(path)
    rows = (row for row in json_rows(text, str(path)) if isinstance(row, Row))
    if is_json(text) and (first := next(rows, None)) and is_manifest_row(first.cells):
        return _manifest_corpus(path.name.split(".")[0], [path])
    return table_corpus(path, options)


def _manifest_corpus(name: str, paths: list[Path]) -> Corpus:
    """Supervisions have their recordings beside them, named as Lhotse's recipes name them."""
    beside = paths[0].with_name(paths[0].name.replace("supervisions", "recordings"))
    recordings: dict[str, Entry] | None = None
    problems: list[K2garbError] = []
    if beside != paths[0] and beside.exists():
        rows = list(read_json_rows(beside))
        recordings = {str(row.cells.get("id")): row.cells for row in rows if isinstance(row, Row)}
        problems = [row for row in rows if isinstance(row, K2garbError)]
    corpus = manifest_corpus(name, chain.from_iterable(map(read_json_rows, paths)), recordings)
    corpus.problems += problems
    return corpus
