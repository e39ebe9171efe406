"""A user's G, in each form that OpenFst and k2 give it."""

import gzip
import math
import os
from pathlib import Path

import kaldifst
import pytest
import torch

from k2garb import K2garbError, Language, Recognizer
from k2garb.export import export_k2
from k2garb.graph.import_g import import_g
from tests.builders import character_model, speak
from tests.export.cases import best, recognizer, utterances

WORDS = {"<eps>": 0, "!SIL": 1, "TURN": 2, "ON": 3, "OFF": 4, "ROOM_42": 5, "<UNK>": 7, "#0": 8, "</s>": 9}
ARCS = [
    (3, 1, "TURN", 0.5),
    (1, 2, "ON", 1),
    (1, 2, "OFF", 2),
    (2, 0, "#0", 3),
    (2, 4, "ROOM_42", 0),
    (4, 0, "</s>", 0),
]
COSTS = {"turn on": 4.75, "turn off": 5.75, "turn on room forty two": 1.75, "turn off room forty two": 2.75}


def text(form, arcs=ARCS):
    def fields(word):
        output = "<eps>" if word == "#0" else word
        return {"word": word, "out": output, "id": WORDS[word], "out_id": WORDS[output]}

    return "".join(f"{s} {d} {form.format(**fields(word), cost=c)}\n" for s, d, word, c in arcs) + "0 0.25\n"


def sentences(fsa, state=0, words=(), cost=0.0):
    found = {" ".join(words): round(cost + float(fsa.final[state]), 4)} if math.isfinite(fsa.final[state]) else {}
    for arc in range(fsa.offsets[state], fsa.offsets[state + 1]):
        word = [fsa.symbols[fsa.label[arc]]] if fsa.label[arc] else []
        found |= sentences(fsa, fsa.dst[arc], (*words, *word), cost + float(fsa.cost[arc]))
    return found


@pytest.fixture(autouse=True)
def words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("words.txt").write_text("".join(f"{word} {id}\n" for word, id in WORDS.items()))


@pytest.mark.parametrize("form", ["{id} {out_id} {cost}", "{id} {cost}", "{word} {out} {cost}", "{word} {cost}"])
def test_text(form):
    Path("G.txt").write_text(text(form).replace("\n", "\r\n\r\n"), "utf-8-sig")
    assert sentences(import_g("G.txt").fsa) == COSTS


@pytest.mark.parametrize("form", ["{id} {out_id}", "{id}", "{word} {out}", "{word}"])
def test_text_without_weights(form):
    Path("G.txt").write_text(text(form))
    assert sentences(import_g("G.txt").fsa) == dict.fromkeys(COSTS, 0.25)


@pytest.mark.parametrize("kind", [kaldifst.StdVectorFst, kaldifst.StdConstFst])
def test_binary(kind):
    fst = kaldifst.compile(text("{id} {out_id} {cost}"), keep_state_numbering=True)
    kind(fst).write("G.fst")
    assert sentences(import_g("G.fst", WORDS).fsa) == COSTS
    fst.input_symbols = kaldifst.SymbolTable.read_text("words.txt")
    kind(fst).write("G.fst")
    Path("words.txt").unlink()
    Path("G.fst.gz").write_bytes(gzip.compress(Path("G.fst").read_bytes()))
    assert sentences(import_g("G.fst.gz").fsa) == COSTS
    Path("G.fst").write_bytes(Path("G.fst").read_bytes()[:-9])
    with pytest.raises(K2garbError, match="damaged"):
        import_g("G.fst")


@pytest.mark.k2
def test_k2():
    import k2

    fsa = k2.Fsa.from_openfst(text("{id} {out_id} {cost}"), acceptor=False)
    vector = k2.create_fsa_vec([fsa])
    torch.save(fsa.as_dict(), "G.pt")
    torch.save(vector.as_dict(), "vector.pt")
    Path("G.txt").write_text(k2.to_str(fsa))
    for source in (fsa, vector, fsa.as_dict(), "G.pt", "vector.pt", "G.txt"):
        assert sentences(import_g(source, k2.SymbolTable.from_file("words.txt")).fsa) == COSTS
    fsa.labels_sym = k2.SymbolTable.from_file("words.txt")
    assert sentences(import_g(fsa).fsa) == COSTS
    with pytest.raises(K2garbError, match="not one automaton"):
        import_g(k2.create_fsa_vec([fsa, fsa]), WORDS)


def test_decoding_adds_garbage_and_unknown_words_are_wildcards():
    Path("G.txt").write_text(text("{id} {out_id} {cost}", [*ARCS, (1, 2, "<UNK>", 4), (3, 3, "!SIL", 1)]))
    import_g("G.txt").save("lang")
    assert "GARB" in Language.load("lang").fsa.symbols
    model = character_model()
    result = Recognizer.load("lang", model).recognize(speak(model, "hmm . . turn off room forty two"))
    assert (result.status, result.text) == ("accepted", "GARB turn off room forty two")


@pytest.mark.parametrize("name", ["G.pt", "G.fst.txt"])
def test_an_exported_g_comes_back(name):
    ours = recognizer(kind="ngram")
    export_k2(ours, "export", uppercase=True)
    back = Recognizer(import_g(Path("export", name)), ours.model, **ours.settings.changes())
    for log_probs in utterances(ours.model):
        (words, cost), expected = best(back, log_probs), best(ours, log_probs)
        assert (words, cost) == (expected[0], pytest.approx(expected[1], rel=1e-4))


def test_a_back_off_model_from_kaldilm():
    kaldilm = pytest.importorskip("kaldilm", reason="needs kaldilm")
    unigrams = "-99 <s> 0.1\n-1 </s>\n-1 TURN -0.5\n-1 ON -0.5\n"
    bigrams = "-0.1 <s> TURN\n-0.1 TURN ON\n"
    Path("lm.arpa").write_text(
        f"\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n{unigrams}\n\\2-grams:\n{bigrams}\n\\end\\\n"
    )
    Path("words.txt").write_text(Path("words.txt").read_text() + "<s> 10\n")
    Path("G.fst.txt").write_text(kaldilm.arpa2fst("lm.arpa", disambig_symbol="#0", read_symbol_table="words.txt"))
    model = character_model()
    assert Recognizer(import_g("G.fst.txt"), model).recognize(speak(model, "on turn on")).text == "on turn on"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0 1 2 2 0\n1 x\n", "G.txt:2: This is neither an arc nor a final state"),
        ("0 1 2 3 0\n1\n", "transducer"),
        ("0 1 6 6\n1\n", "The id 6 has no word"),
        ("0 1 99 99\n1\n", "The id 99 has no word"),
        ("0 1 2 2 nan\n1\n", "NaN"),
        ("0 1 2 2\n", "accepts no words"),
        ("", "accepts no words"),
        ("0 1 <city>\n1\n", "the class <city>"),
        ("0 1 2 2\n1 2 0 0 -1\n2 1 0 0 0.5\n2\n", "probability over 1"),
    ],
)
def test_bad_graphs(content, message):
    Path("G.txt").write_text(content)
    with pytest.raises(K2garbError, match=message):
        import_g("G.txt")


def test_bad_word_tables():
    Path("G.txt").write_text(text("{id}"))
    Path("words.txt").write_text("TURN\nON\n")
    with pytest.raises(K2garbError, match="The id 0 is epsilon"):
        import_g("G.txt")
    Path("words.txt").unlink()
    with pytest.raises(K2garbError, match="--words"):
        import_g("G.txt")


class Program:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_saved_graph_runs_no_code(zipped):
    torch.save({"arcs": Program()}, "G.pt", _use_new_zipfile_serialization=zipped)
    with pytest.raises(K2garbError, match="could run code"):
        import_g("G.pt")
    assert not Path("ran").exists()
