"""Lhotse manifests of dialogue turns, from a user's table or from a published corpus."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from k2garb.corpus.dialogue import turn_fields
from k2garb.corpus.from_table import TableOptions, table_corpus
from k2garb.corpus.recordings import converted
from k2garb.corpus.turns import Corpus, manifest_corpus
from k2garb.corpus.validate import find_problems, refuse
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, check_output
from k2garb.manifests.jsonl import Entry, Row, read_manifest, write_manifest
from k2garb.shielding import unshielded

_KINDS = ("cuts", "supervisions", "recordings")


def prepare_table(
    table: Pathlike,
    out_dir: Pathlike,
    options: TableOptions | None = None,
    states: Collection[str] | None = None,
    allow_overlap: bool = False,
) -> Corpus:
    """Write ``recordings``, ``supervisions`` and ``cuts.jsonl.gz``, or raise an error that lists every problem."""
    options = options or TableOptions()
    for kind in _KINDS:
        check_output(Path(out_dir, f"{kind}.jsonl.gz"), [table, options.gestures])
    corpus = table_corpus(table, options)
    refuse(find_problems(corpus, states, allow_overlap), "Nothing was written")
    if not corpus.turns:
        raise K2garbError("The table has no turns", Place(str(table)), "Write a turn a row, below the header")
    _write(corpus, Path(out_dir))
    return corpus


def prepare_named(name: str, corpus_dir: Pathlike, out_dir: Pathlike) -> list[Corpus]:
    """Write the manifests of one of ``NAMED_CORPORA``. If it has parts, each gets a folder under ``out_dir``."""
    if name not in NAMED_CORPORA:
        raise K2garbError(f"No corpus is called {name!r}", remedy=f"Choose from {', '.join(NAMED_CORPORA)}")
    corpora = []
    for part, entries in NAMED_CORPORA[name](corpus_dir).items():
        rows = (Row(Place(f"{name} {part}".strip(), number), entry) for number, entry in enumerate(entries, 1))
        corpora.append(corpus := manifest_corpus(part or name, rows))
        refuse(corpus.problems, "Check that the corpus is whole")
        for turn in corpus.turns:
            custom = {key: unshielded(value) for key, value in (turn.get("custom") or {}).items()}
            custom |= {"part": part or None, "silent": None if turn.get("text") is None else turn.silent}
            custom |= {"gestures": turn.gestures, "gesture_span": (turn.start, turn.get("duration"))}
            turn.supervision = {**turn.supervision, "custom": turn_fields(**custom)}
        _write(corpus, Path(out_dir, part))
    return corpora


def _write(corpus: Corpus, folder: Path) -> None:
    paths = {kind: folder / f"{kind}.jsonl.gz" for kind in _KINDS}
    _check_replaceable(paths)
    recordings = {turn.recording["id"]: turn.recording for turn in corpus.turns if turn.recording}
    recordings = {id: converted(recording, folder / "audio") for id, recording in recordings.items()}
    for turn in corpus.turns:
        turn.recording = turn.recording and recordings[turn.recording["id"]]
    if recordings:
        write_manifest(paths["recordings"], recordings.values())
        write_manifest(paths["cuts"], (turn.to_cut() for turn in corpus.turns))
    else:
        paths["recordings"].unlink(missing_ok=True)
        paths["cuts"].unlink(missing_ok=True)
    write_manifest(paths["supervisions"], (turn.supervision for turn in corpus.turns))


def _check_replaceable(paths: Mapping[str, Path]) -> None:
    """Only what an earlier ``prepare`` wrote may be replaced. A cut's ``custom``, such as posteriors, came later."""

    def is_ours(kind: str) -> bool:
        entry = next(read_manifest(paths[kind]), {}) if paths[kind].exists() else {}
        if kind == "cuts":
            entry = {} if "custom" in entry else (entry.get("supervisions") or [{}])[0]
        return is_ours("cuts") if kind == "recordings" else "dialogue_schema" in (entry.get("custom") or {})

    for kind, path in paths.items():
        if path.exists() and not is_ours(kind):
            raise K2garbError("Another tool made this manifest", Place(str(path)), "Remove it, or give another -o")


def _coffee(folder: Pathlike) -> Mapping[str, Iterable[Entry]]:
    from k2garb.corpus.recipes.coffee import prepare_coffee

    return {"": prepare_coffee(folder).to_dicts()}


def _an4(folder: Pathlike) -> Mapping[str, Iterable[Entry]]:
    from k2garb.corpus.recipes.an4 import prepare_an4

    return {part: cuts.to_dicts() for part, cuts in prepare_an4(folder).items()}


def _dstc2(folder: Pathlike) -> Mapping[str, Iterable[Entry]]:
    from k2garb.corpus.recipes.dstc2 import read_dstc2

    return {part: [turn.to_supervision() for turn in turns] for part, turns in read_dstc2(folder).split().items()}


def _scout(folder: Pathlike) -> Mapping[str, Iterable[Entry]]:
    from k2garb.corpus.recipes.scout import prepare_scout

    return prepare_scout(folder)


NAMED_CORPORA: dict[str, Callable[[Pathlike], Mapping[str, Iterable[Entry]]]] = {
    "an4": _an4,
    "coffee": _coffee,
    "dstc2": _dstc2,
    "scout": _scout,
}
"""Each gives the cuts or supervisions of a published corpus's parts. An undivided corpus has the one part ``""``."""
