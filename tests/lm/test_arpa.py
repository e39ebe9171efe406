import csv
import math
import subprocess
import sys

import numpy as np
import pytest

from k2garb.errors import K2garbError
from k2garb.lm.arpa import read_arpa, write_arpa
from k2garb.lm.counts import Counts
from k2garb.lm.sentences import Sentences
from k2garb.lm.smoothing import METHODS, Smoothing, estimate
from tests.lm.reference import random_text

SMALL = """\
\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99 <s> -0.3
-0.5 </s>
-0.4 go -0.2
-0.6 on

\\2-grams:
-0.1 <s> go
-0.2 go on

\\end\\
"""


def read(tmp_path, text):
    (tmp_path / "lm.arpa").write_bytes(text.encode())
    return read_arpa(tmp_path / "lm.arpa")


def logprob(model, sentence):
    return model.score_tokens(model.encode(Sentences.of([sentence]))).sum()


def test_known_answers(shared):
    with open(shared("formats/arpa/expected.tsv")) as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    models = {name: read_arpa(shared(f"formats/arpa/{name}")) for name in {row["file"] for row in rows}}
    got = [models[row["file"]].log10(row["word"], row["history"].split()) for row in rows]
    assert got == pytest.approx([float(row["log10p"]) for row in rows], abs=2e-3, rel=1e-5)
    kaldi = read_arpa(shared("formats/arpa/kaldi/input.arpa"))
    assert [-logprob(kaldi, "a b"), -logprob(kaldi, "b b b a")] == pytest.approx([4.36082, 59.2649], rel=1e-5)


def test_public_files_survive_being_written_again(shared, tmp_path):
    paths = [p for p in shared("formats/arpa").glob("*/*") if p.suffix in (".arpa", ".arpabo", ".lm", ".gz")]
    assert len(paths) > 15
    for path in paths:
        if path.name == "missing_bos.arpa":
            with pytest.raises(K2garbError, match="lack <s>"):
                read_arpa(path)
            continue
        model = read_arpa(path)
        write_arpa(model, tmp_path / "again.arpa.gz")
        again = read_arpa(tmp_path / "again.arpa.gz")
        assert again.words == model.words and (again.index.keys == model.index.keys).all()
        assert again.logprob == pytest.approx(np.maximum(model.logprob, -99 * math.log(10)), abs=1e-5)
        assert again.backoff == pytest.approx(model.backoff, abs=1e-5)


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.k2  # KenLM is installed beside k2.
def test_kenlm_gives_a_written_model_the_same_scores(tmp_path, method, order):
    kenlm = pytest.importorskip("kenlm", reason="needs kenlm")
    model = estimate(Counts.of_text(Sentences.of(random_text(0)), order), Smoothing(method))
    write_arpa(model, tmp_path / "lm.arpa")
    theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
    for sentence in random_text(1, 20):
        assert theirs.score(" ".join(sentence)) == pytest.approx(logprob(model, sentence) / math.log(10), abs=1e-4)
    assert read_arpa(tmp_path / "lm.arpa").order == order


@pytest.mark.parametrize("order", [1, 3])
def test_kaldilm_loads_a_written_model(tmp_path, order):
    pytest.importorskip("kaldilm", reason="needs kaldilm")
    write_arpa(estimate(Counts.of_text(Sentences.of(random_text(0)), order), Smoothing("katz")), tmp_path / "lm")
    command = [
        sys.executable,
        "-m",
        "kaldilm",
        "--disambig-symbol=#0",
        f"--write-symbol-table={tmp_path / 'words'}",
        tmp_path / "lm",
    ]  # It exits on bad input.
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    words = dict(line.split()[::-1] for line in (tmp_path / "words").read_text().splitlines())
    arcs = [line.split() for line in done.stdout.splitlines() if len(line.split()) > 3]
    assert {words.get(arc[2], arc[2]) for arc in arcs} >= set("abcdefg")
    assert "skipped" not in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        SMALL.replace("<s>", "!ENTER").replace("</s>", "!EXIT"),
        "\ufeff" + SMALL.replace("\n", " \r\n"),
        "The mark \\data\\ starts it, and\n\\1-grams:\nfollow.\n" + SMALL + "Thanks\n",
        SMALL.replace("ngram 2=2", "ngram  2 =  2\nngram 3=0").replace("-99", "-inf").rstrip(),
    ],
)
def test_other_tools_habits_read_alike(tmp_path, text):
    model = read(tmp_path, text)
    assert (model.order, logprob(model, "go on go") / math.log(10)) == (2, pytest.approx(-1.4))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("on\n\n\\end\\\n", "o", 13, "cut short"),
        ("-0.2 go on\n", "", 11, "declares 2 2-grams, but the section has 1"),
        ("go on", "go off", 13, "'off' is not among the 1-grams"),
        ("go on", "<s> go", 13, "listed twice"),
        ("-0.6 on", "-0.6 go", 9, "listed twice"),
        ("go on", "go", 13, "2 word"),
        ("-0.6 on", "x on", 9, "'x' is not a log probability"),
        ("go -0.2", "go nan", 8, "'nan' is not"),
        ("-0.6 on", "0.6 on", 9, "above 1"),
        ("\\2-grams:", "\\3-grams:", 11, "calls for \\2-grams:"),
        ("ngram 2=2\n", "", 10, "calls for \\end\\"),
        ("ngram 2=2", "ngram 2=2\nngram 3=5", 16, "calls for \\3-grams:"),
        ("ngram 2=2", "ngram 2=many", 3, "ngram 2=COUNT"),
        ("\\data\\", "", None, "No line is just"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(tmp_path, old, new, line, cause):
    with pytest.raises(K2garbError) as caught:
        read(
            tmp_path,
            SMALL.replace(old, new) if "go -" in old or "<s>" in new else new.join(SMALL.rsplit(old, 1)),
        )
    assert cause in caught.value.cause and caught.value.place.line == line
