"""The readers of JSON, tables and numbers that every command shares."""

import gzip
import json
import os

import pytest

from k2garb import K2garbError
from k2garb.decimals import decimal_mark, read_number
from k2garb.files import check_output, files_read, read_text
from k2garb.manifests.jsonl import Row, read_json_rows, read_manifest
from k2garb.manifests.supervisions import segments, supervised_channels
from k2garb.manifests.table import column_names, read_cells, read_table

ENTRIES = [{"id": "a", "text": "café \u0a0a\u2028", "supervisions": [{"id": "s"}]}, {"id": "b"}]
LINES = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in ENTRIES)
SAVED = {
    "a.jsonl": LINES.encode(),
    "b.jsonl.GZ": gzip.compress(LINES.encode()),
    "windows.jsonl": ("\n" + LINES).replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell.jsonl": LINES.replace("\n", "\r\n").encode("utf-16"),
    "mac.jsonl": LINES.replace("\n", "\r").encode(),
    "list.json": json.dumps(ENTRIES).encode(),
    "indented.json.gz": gzip.compress(json.dumps(ENTRIES, indent=2).encode()),
    "jq.json": "\n".join(json.dumps(entry, indent=2) for entry in ENTRIES).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert list(read_manifest(tmp_path / name)) == ENTRIES


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b'{"id": "a"}\n{"id": \n\xff\n{"id": "d"}', [(1, True), (2, False), (3, False), (4, True)]),
        (b'{"id": \n{"id": "b"}', [(1, False), (2, True)]),
        (b'[\n {\n  "a": x,\n  "b": [\n   {"id": 1}\n  ]\n },\n {\n  "id": "b"\n }\n]', [(2, False), (8, True)]),
    ],
)
def test_a_damaged_object_spoils_only_itself(tmp_path, data, expected):
    (tmp_path / "a.json").write_bytes(data)
    assert [(row.place.line, isinstance(row, Row)) for row in read_json_rows(tmp_path / "a.json")] == expected


@pytest.mark.parametrize(
    "text", ['tea,2\n\n"chai, hot",\n', "tea\t2\nchai, hot\n", "tea;2;;\n;;\nchai, hot;;", "tea | 2\nchai, hot"]
)
def test_cells_without_a_header(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert [cells for _, cells in read_cells(tmp_path / "a.csv")] == [["tea", "2"], ["chai, hot"]]


def test_two_quotes_in_plain_tsv_never_join_its_rows(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\na\t"well\nb\tso"\n')
    with pytest.raises(K2garbError, match=r"a\.tsv:2: A quote"):
        list(read_table(tmp_path / "a.tsv", column_names(id="", text="")))


def test_numbers():
    written = ["2,5", " 2.5", "25e-1", "−1", "1 234,5", "1,234.5", "1.234,5", "1'234", "1,234,567", "0,125", "1.234"]
    assert list(map(read_number, written)) == [2.5, 2.5, 2.5, -1, *[1234.5] * 3, 1234, 1234567, 0.125, 1.234]
    assert read_number("1,234", mark=decimal_mark(["1,234", "0,5"])) == 1.234
    for text, mark in (("1,234", None), ("1,234", "."), ("1.234", ",")):
        with pytest.raises(K2garbError, match=r"may be 1234 or 1\.234"):
            read_number(text, mark=mark)
    for text in ("nan", "inf", "1e999", "1_0", "1,2,3", ""):
        with pytest.raises(K2garbError):
            read_number(text)


def test_supervisions_are_placed_in_a_mix_and_in_their_recording():
    said = [{"id": "s", "start": 1.0, "channel": 1}, {"id": "other party", "start": 0.0, "channel": 0}]
    cut = {"id": "c", "start": 10.0, "channel": 1, "supervisions": said}
    (segment,) = segments({"tracks": [{"cut": cut, "offset": 2.0}, {"cut": cut, "mute": True}]})
    assert (segment.supervision["start"], segment.start_in_recording, segment.channels) == (3.0, 11.0, [1])
    both = {**cut, "channel": [0, 1], "duration": 5.0}
    assert (supervised_channels(both), supervised_channels({**both, "id": "s"})) == ([0, 1], [1])


def test_an_output_is_refused_under_any_name_of_an_input(tmp_path):
    (tmp_path / "a").touch()
    os.link(tmp_path / "a", tmp_path / "b")
    with files_read() as read:
        read_text(tmp_path / "a")
    check_output(tmp_path / "c", [*read, None])
    with pytest.raises(K2garbError, match="overwrite"):
        check_output(tmp_path / "b", read)
