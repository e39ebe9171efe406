"""``k2garb corpus`` on users' tables and on the published corpora."""

import csv
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from k2garb.cli.main import main
from k2garb.manifests.jsonl import read_manifest, write_manifest

pytestmark = pytest.mark.usefixtures("tone")

HEADER = ["id", "audio", "start", "end", "text", "speaker", "expertise", "state", "turn", "off_topic", "slots"]
ROWS = [
    ["a", "d1.wav", 0.5, 1.25, 'a "café", please', "ann", "naive", "order", 1, False, "size=large; drink=tea"],
    ["b", "d1.wav", 2.0, 3.125, "", "ann", "naive", "draw", 2, False, ""],
    ["c", "d1.wav", 4.5, 9.0, "nice day", "bob", "expert", "order", 3, True, ""],
]


def delimited(header=HEADER, rows=ROWS, **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows([header, *rows])
    return text.getvalue()


def with_times(write):
    return [[write(cell) if isinstance(cell, float) else cell for cell in row] for row in ROWS]


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EUROPEAN = delimited(rows=with_times(lambda time: str(time).replace(".", ",")), delimiter=";")
SAVED = {
    "spreadsheet": ("Turns, text and audio;;\n;;\n" + EUROPEAN.replace("\n", ";\r\n;;;\r\n")).encode("utf-8-sig"),
    "unicode text": delimited(delimiter="\t").encode("utf-16"),
    "plain tsv": "\n".join("\t".join(map(str, row)) for row in [HEADER, *ROWS]).encode(),
    "headings": delimited(
        ["Utt ID", "File", "Start (s)", "endTime", "Transcript", *map(str.upper, HEADER[5:])]
    ).encode(),
    "milliseconds": delimited(
        [*HEADER[:2], "start_ms", "End (ms)", *HEADER[4:]], with_times(lambda t: t * 1e3)
    ).encode(),
    "clock": delimited(rows=with_times(lambda time: f"0:00:{time:06.3f}")).encode(),
    "padded": delimited(quoting=csv.QUOTE_ALL).replace('","', '" , "').encode(),
    "decomposed": delimited().replace("é", "e\u0301").encode(),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "json array": json.dumps(RECORDS, indent=2).encode(),
}


def run(line):
    return CliRunner().invoke(main, ["corpus", *line.split()], catch_exceptions=False)


def prepared(text, options=""):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = run(f"prepare t.csv -o data {options}")
    assert result.exit_code == 0, result.output
    return list(read_manifest("data/supervisions.jsonl.gz"))


def problems(text, options=""):
    Path("t.csv").write_text(text, "utf-8")
    return [
        (each["line"], each["cause"]) for each in json.loads(run(f"validate t.csv --json {options}").stdout)["problems"]
    ]


def test_a_clean_table():
    first, second, third = prepared(delimited())
    custom = {"state": "order", "expertise": "naive", "turn": 1, "silent": False, "off_topic": False}
    assert first == {
        **{"id": "a", "recording_id": "d1", "start": 0.5, "duration": 0.75, "channel": 0},
        **{"text": 'a "café", please', "speaker": "ann"},
        "custom": {**custom, "slots": {"size": "large", "drink": "tea"}, "dialogue_schema": 1},
    }
    assert (second["text"], second["custom"]["silent"], third["custom"]["off_topic"]) == ("", True, True)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(name):
    assert prepared(SAVED[name]) == prepared(delimited())


def test_validate_lists_every_problem_with_its_row_and_prepare_writes_nothing():
    Path("junk.wav").write_text("no audio")
    table = """Session one

        id,audio,start,end,state,channel,gestures
        a,d1.wav,0,5,ask
        b,d1.wav,1,2,ask
        c,d1.wav,4,6,asc
        a,gone.wav,0,1,ask
        d,d1.wav,9,12,ask
        e,d1.wav,8,7,ask
        f,d1.wav,-1,0,ask
        g,d1.wav,soon,7,ask
        h,d1.wav,6,7,ask,1
        i,d1.wav,7,8,ask,,"[{""start"": 0.2}]"
        j,junk.wav,0,1,ask
        k,d1.wav,,1,ask
        l,d1.wav,8,9,ask,,,oops
        """
    expected = [
        *((5, "overlaps that of row 4"), (6, "overlaps that of row 4"), (6, "Unknown state 'asc'")),
        *((7, "no audio file"), (7, "Duplicate id 'a', first on row 4"), (8, "lasts 10 s"), (9, "not after the start")),
        *((10, "negative"), (11, "'soon'"), (12, "no channel 1"), (13, "gesture"), (14, "Cannot read this as audio")),
        *((15, "no start"), (16, "8 cells")),
    ]
    found = problems(table, "--states ask,tell")
    assert [line for line, _ in found] == [line for line, _ in expected]
    assert all(part in cause for (_, part), (_, cause) in zip(expected, found, strict=True)), found
    assert run("validate t.csv").exit_code == 1
    assert "t.csv:16" in run("prepare t.csv -o data").stderr and not Path("data").exists()


@pytest.mark.parametrize(
    ("table", "line", "cause"),
    [
        ('audio,start,end\nd1.wav,0.5,"1,234"', 2, "may be 1234 or 1.234"),
        ("text,state\na,ask\nb,ask\nc,Ask", 4, "elsewhere 'ask'"),
        ("text,dialogue,turn\na,d,1\nb,d,1", 3, "Duplicate turn 1"),
        ("text,off_topic\na,perhaps", 2, "'perhaps'"),
        ("text,slots\na,large", 2, "The slots are"),
        ('{"text": "a"}\n{"text": \n{"text": "c"}', 2, "not JSON"),
        ('{"text": "a"}\n{"x": ' + "[" * 30 + "]" * 30 + "}", 2, "nested too deeply"),
    ],
)
def test_a_bad_cell_is_named(table, line, cause):
    ((found_line, found),) = problems(table)
    assert found_line == line and cause in found


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("d1.wav,hello", "no header"),
        ("id,speaker\na,b", "no audio or text"),
        ("text,text\na,b", "Two columns"),
        ('text,id\n"a,1\nb,2', "t.csv:2: Cannot read the row"),
        ("text,audio", "no turns"),
    ],
)
def test_a_bad_table_is_named(table, cause):
    Path("t.csv").write_text(table)
    assert cause in run("prepare t.csv -o data").stderr


def test_headerless_files_that_are_not_little_endian_16_bit_are_refused(tone):
    tone.byteswap().tofile("big.raw")
    Path("odd.raw").write_bytes(b"123")
    Path("empty.raw").touch()
    causes = [cause for _, cause in problems("audio\nbig.raw\nodd.raw\nempty.raw")]
    assert all(part in cause for part, cause in zip(["big-endian", "odd size", "empty"], causes, strict=True))
    tone.tofile("good.raw")
    assert prepared("audio\ngood.raw", "--raw-rate 8000")[0]["duration"] == 20


def test_ids_and_files_are_found_from_each_other(tone):
    for name in ("x/turn.wav", "y/turn.wav", "y/only.flac"):
        Path(name).parent.mkdir(exist_ok=True)
        soundfile.write(name, tone, 16_000)
    table = "audio,start,end\nx\\turn.wav,0,1\nx/turn.wav,1,10.04\ny/turn,0,1"
    assert [(each["id"], each["duration"]) for each in prepared(table)] == [
        ("x-turn-001", 1),
        ("x-turn-002", 9),
        ("y-turn", 1),
    ]
    assert prepared("id,text\nonly,hello", "--audio-dir .")[0]["duration"] == 10
    assert "Both" in problems("audio\nturn")[0][1]


def test_untranscribed_turns_are_not_silent():
    assert "text" not in prepared("audio,text\nd1.wav,")[0]
    turns = prepared("text,silent\n,no\n[cough],\nber-,\n,yes")
    assert [(t.get("text"), t["custom"]["silent"]) for t in turns] == [
        (None, False),
        ("[cough]", True),
        ("ber-", False),
        ("", True),
    ]
    assert sorted(path.name for path in Path("data").iterdir()) == ["supervisions.jsonl.gz"]


def test_other_manifests_are_never_replaced():
    prepared(delimited())
    cuts = [{**cut, "custom": {"posteriors_model": "m"}} for cut in read_manifest("data/cuts.jsonl.gz")]
    write_manifest("data/cuts.jsonl.gz", cuts)
    assert "Another tool" in run("prepare t.csv -o data").stderr
    assert list(read_manifest("data/cuts.jsonl.gz")) == cuts


def test_validate_reads_manifests():
    prepared(delimited())
    first, second, third = read_manifest("data/cuts.jsonl.gz")
    write_manifest(
        "cuts.jsonl", [first, {**second, "start": 1.0}, {**third, "start": 8.0}, first, {"id": "x", "supervisions": 3}]
    )
    Path("d1.wav").unlink()
    found = json.loads(run("validate cuts.jsonl --json").stdout)["problems"]
    parts = ["no audio", "no audio", "overlaps", "no audio", "out of range", "Duplicate id", "not a list"]
    assert [each["line"] for each in found] == [1, 2, 2, 3, 3, 4, 5]
    assert all(part in each["cause"] for part, each in zip(parts, found, strict=True))


@pytest.mark.parametrize("lm", ["grammar", "auto"])
def test_coverage_and_states_come_from_a_stored_language(lm):
    Path("order.txt").write_text("tea please")
    Path("confirm.txt").write_text("yes")
    Path("c.yaml").write_text(f"lm: {lm}\nstates: {{order: order.txt, confirm: confirm.txt}}")
    assert CliRunner().invoke(main, ["build", "c.yaml", "-o", "lang"]).exit_code == 0
    table = "text,state\n[cough] Tea please.,order\nyes,order\nyes,confirm\n,confirm\nt- tea please,pay"
    assert problems(table, "--lang lang") == [(6, "Unknown state 'pay'")]
    groups = json.loads(run("describe t.csv --lang lang --by state --json").stdout)
    assert {name: each["coverage"] for name, each in groups.items()} == {
        "confirm": 1,
        "order": 0.5,
        "pay": 0,
        "all": 0.5,
    }


@pytest.mark.parametrize("name", ["spreadsheet", "json lines", "manifest"])
def test_fuzzing_raises_only_our_error(name):
    prepared(delimited())
    text = SAVED[name].decode() if name in SAVED else "\n".join(map(json.dumps, read_manifest("data/cuts.jsonl.gz")))
    rng, codes = random.Random(name), set()
    pieces = [*';,"\n\t{}[]:.-\\/', "1e999", "null", "9" * 400, "[]", "{}", "true", '"\\ud800"', '"\\u0000"', ""]
    for _ in range(120):
        parts = text.split(" " if name != "spreadsheet" else ";")
        at = rng.randrange(len(parts))
        parts[at] = rng.choice(pieces) + rng.choice([",", "", parts[at]])
        Path("f.txt").write_text((" " if name != "spreadsheet" else ";").join(parts), "utf-8")
        codes |= {run(command).exit_code for command in ("validate f.txt", "describe f.txt", "prepare f.txt -o out")}
    assert codes == {0, 1}


def test_a_table_needs_neither_lhotse_nor_torch():
    Path("t.csv").write_text(delimited(), "utf-8")
    line = "-X importtime -m k2garb corpus prepare t.csv -o data"
    imports = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True, check=True).stderr
    assert not {"torch", "lhotse", "numba"} & {row.split("|")[-1].strip() for row in imports.splitlines()}


@pytest.mark.parametrize(("name", "turns"), [("an4", 889), ("coffee", 310), ("dstc2", 11_677), ("scout", 3516)])
def test_published_corpora(shared, name, turns):
    assert run(f"prepare {name} {shared(f'data/{name}')} -o data").exit_code == 0
    assert run("validate data").stdout == f"turns {turns:,}, problems 0\n"
