"""``k2garb decode`` on stored posteriors."""

import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from k2garb.cli.main import main
from k2garb.manifests.jsonl import write_manifest
from tests.builders import character_model, speak


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def test_results_have_the_documented_fields(corpus):
    result, lines = run(*corpus.decode)
    assert (result.exit_code, [line["id"] for line in lines]) == (0, [cut["id"] for cut in corpus.cuts])
    assert lines[0]["slots"] == lines[0]["commands"][0]["slots"] == {"size": "large", "drink": "tea"}
    assert lines[1]["words"][0] == {
        "word": "GARB",
        "heard": "well",
        "start": 0.06,
        "end": 0.2,
        "confidence": pytest.approx(1, abs=0.1),
    }
    assert (lines[2]["status"], lines[2]["intent"], lines[2]["transcript"]) == (
        "rejected",
        None,
        "how are you",
    )


def test_stored_arrays_never_wait_for_torch(corpus):
    code = "import sys; from k2garb.cli.main import main\ntry: main()\nfinally: assert 'torch' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code, *corpus.decode], capture_output=True).returncode == 0


def test_help_imports_nothing_heavy():
    code = "import sys; from k2garb.cli.main import main\ntry: main()\nfinally: assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code, "decode", "--help"], capture_output=True).returncode == 0


def test_bad_inputs_are_errors_and_the_rest_decode(corpus, tmp_path):
    good = speak(character_model(), "stop")
    np.savez(tmp_path / "a.npz", nan=good * np.nan, good=good, narrow=good[:, :20], pickled=np.array([{}]))
    (tmp_path / "b.npz").write_bytes(b"PK")
    lost = json.dumps(corpus.cuts[0]).replace(".npy", ".lost")
    (tmp_path / "c.jsonl").write_text(f"\ufeff{lost}\r\n\r\n{{oops\r\n{json.dumps(corpus.cuts[3])}\r\n")
    result, lines = run("decode", *(tmp_path / name for name in ("a.npz", "b.npz", "c.jsonl")), *corpus.options)
    assert [line["status"] == "accepted" for line in lines] == [0, 1, 0, 0, 0, 0, 0, 1]
    assert (result.exit_code, result.stderr.count("Error: ")) == (1, 6)
    assert "c.jsonl:3: The line is not JSON" in result.stderr


@pytest.mark.parametrize("source", [("command", "touch {}"), ("file", "pipe:touch {}")])
def test_a_manifest_runs_no_command_unasked(corpus, tmp_path, source):
    sources = [{"type": source[0], "channels": [0], "source": source[1].format(tmp_path / "ran")}]
    recording = {"id": "r", "sources": sources, "sampling_rate": 16000, "num_samples": 32000, "duration": 2.0}
    write_manifest(corpus.manifest, [{**corpus.cuts[0], "custom": {}, "recording": recording}])
    assert "--trust-manifest" in run(*corpus.decode)[1][0]["reason"]
    assert not (tmp_path / "ran").exists()


def test_a_syntax_error_names_its_place(corpus, tmp_path):
    (tmp_path / "bad.jsgf").write_text("#JSGF V1.0;\ngrammar g;\npublic <a> = one | ;\n")
    result, _ = run(*corpus.decode, "--grammar", tmp_path / "bad.jsgf")
    assert (result.exit_code, "bad.jsgf:3:20: " in result.stderr) == (1, True)


def test_lists_lexicon_and_settings_apply(corpus, tmp_path):
    (tmp_path / "drinks.txt").write_bytes(b"\xef\xbb\xbfChai\r\n\r\n")
    (tmp_path / "lexicon.txt").write_text("CHAI\ttea\n")
    extra = ["--list", f"drink={tmp_path}/drinks.txt", "--lexicon", tmp_path / "lexicon.txt", "--no-garbage"]
    _, lines = run(*corpus.decode, *extra)
    assert (lines[0]["slots"]["drink"], lines[1]["text"]) == ("Chai", "erase this")


def test_a_built_language_decodes_like_its_grammar(corpus, tmp_path):
    CliRunner().invoke(main, ["build", "-o", str(tmp_path / "lang"), *corpus.options[:2], "--lm", "grammar"])
    assert run("decode", corpus.manifest, "--lang", tmp_path / "lang", *corpus.options[2:])[1] == run(*corpus.decode)[1]


def test_a_preset_rejects_nothing(corpus):
    assert {line["status"] for line in run(*corpus.decode, "--preset", "grammar")[1]} == {"accepted"}


def test_supervisions_load_in_lhotse(corpus, tmp_path):
    from lhotse import load_manifest

    run(*corpus.decode, "--supervisions", "-o", tmp_path / "out.jsonl.gz")
    supervisions = load_manifest(tmp_path / "out.jsonl.gz")
    assert (len(supervisions), supervisions["cut0"].alignment["word"][1].symbol) == (23, "large")


def test_the_output_never_replaces_an_input(corpus):
    before = corpus.manifest.read_text()
    assert run(*corpus.decode, "-o", corpus.manifest)[0].exit_code == 2
    assert corpus.manifest.read_text() == before


def test_the_output_never_replaces_what_the_command_reads_indirectly(corpus, tmp_path):
    (tmp_path / "words.jsgf").write_text("#JSGF V1.0;\ngrammar words;\npublic <word> = stop;")
    (tmp_path / "main.jsgf").write_text("#JSGF V1.0;\ngrammar main;\nimport <words.*>;\npublic <a> = <word>;")
    (tmp_path / "a.wav").write_bytes(b"RIFF\0\0\0\0")
    (tmp_path / "references.jsonl").write_text('{"id": "cut0", "text": "a large tea"}')
    array = next(tmp_path.glob("arrays/*/*.npy"))
    for path in (array, *(tmp_path / name for name in ("words.jsgf", "a.wav", "references.jsonl"))):
        before = path.read_bytes()
        result, _ = run(*corpus.decode, "--grammar", tmp_path / "main.jsgf", "-o", path)
        assert (result.exit_code > 0, "overwrite" in result.stderr, path.read_bytes()) == (True, True, before)


def test_a_shar_folder_decodes_and_a_damaged_shard_spoils_only_itself(corpus, tmp_path):
    from lhotse import CutSet

    shar = tmp_path / "shar"
    shar.mkdir()
    CutSet.from_file(corpus.manifest).to_shar(shar, fields={"posteriors": "numpy"}, shard_size=10)
    assert run("decode", shar, *corpus.options)[1] == run(*corpus.decode)[1]
    (shar / "posteriors.000001.tar").write_bytes(b"")
    assert [line["status"] == "error" for line in run("decode", shar, *corpus.options)[1]] == [0] * 10 + [1] * 10 + [
        0
    ] * 3


def test_a_terminal_gets_a_table_in_which_text_stays_text(capsys):
    from k2garb.cli.output import print_table

    print_table([{"id": "[bold]x[/bold]", "status": "error", "reason": "[/oops]"}])
    assert "[bold]x[/bold]" in capsys.readouterr().out
    print_table([{"id": "\x1b[2J", "status": "rejected", "reason": "extra", "unexplained": ["minus"]}])
    shown = capsys.readouterr().out
    assert "\\u001b[2J" in shown and "extra: minus" in shown


@pytest.mark.parametrize(("durations", "message"), [([], "has no cuts"), ([float("inf")], "stored posteriors")])
def test_an_empty_manifest_or_an_endless_cut_is_an_error(corpus, durations, message):
    write_manifest(corpus.manifest, [{**corpus.cuts[0], "duration": duration} for duration in durations])
    (line,) = run(*corpus.decode)[1]
    assert message in line["reason"]


@pytest.mark.parametrize("text", ["#JSGF V1.0;\ngrammar g;\n", "tea\nlatte\n", '["tea", "latte"]'])
def test_results_replace_no_other_text(corpus, tmp_path, text):
    (other := tmp_path / "other").write_text(text)
    result, _ = run(*corpus.decode, "-o", other)
    assert "not results" in result.stderr
    assert other.read_text() == text


def test_an_error_names_its_input_once(corpus):
    corpus.manifest.write_text(json.dumps({**corpus.cuts[0], "id": "odd", "start": "x"}) + "\nnonsense\n")
    result, _ = run(*corpus.decode)
    assert (result.stderr.count("odd:"), result.stderr.count("cuts.jsonl:2:")) == (1, 1)
