import json
import tarfile
from dataclasses import replace

import pytest

from k2garb.corpus.recipes.dstc2 import read_dstc2
from k2garb.errors import K2garbError


@pytest.fixture
def corpus(tmp_path):
    """Forty made-up calls by twenty callers, in the published layout."""
    root = tmp_path / "unpacked"
    files = {"scripts/config/ontology_dstc2.json": {"informable": {"food": ["thai"]}}}
    output = {"transcript": "What food?", "dialog-acts": [{"act": "request", "slots": [["slot", "food"]]}]}
    heard = {"live": {"asr-hyps": [{"asr-hyp": "tie", "score": -0.5}]}}
    for n in range(40):
        turn = {"turn-index": 0, "output": output, "input": heard}
        files[f"data/v{n}/log.json"] = {"session-id": f"v{n}", "caller-id": f"c{n // 2}", "turns": [turn]}
        files[f"data/v{n}/label.json"] = {"turns": [{"transcription": "noise thai", "semantics": {"json": []}}]}
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))
    return root


def test_packed_and_unpacked_calls_read_alike(corpus, tmp_path):
    (tmp_path / "packed").mkdir()
    with tarfile.open(tmp_path / "packed/calls.tar.gz", "w:gz") as archive:
        archive.add(corpus, ".")
    dstc2 = read_dstc2(corpus)
    assert dstc2 == read_dstc2(tmp_path / "packed")
    turn = dstc2.turns[0]
    assert (turn.text, turn.state, turn.nbest) == ("[noise] thai", "request-food", [("tie", -0.5)])


def test_no_caller_is_in_two_parts(corpus):
    callers = [{turn.caller for turn in part} for part in read_dstc2(corpus).split().values()]
    assert sum(map(len, callers)) == len(set().union(*callers)) == 20 and callers[0] and callers[2]


def test_a_call_without_labels_is_named(corpus):
    (corpus / "data/v3/label.json").unlink()
    with pytest.raises(K2garbError, match=r"v3/log\.json"):
        read_dstc2(corpus)


def test_a_supervision_holds_the_labelled_values_and_the_list(corpus):
    acts = [("inform", "food", "thai"), ("inform", "this", "dontcare"), ("request", "slot", "addr")]
    semantics = [{"act": act, "slots": [pair]} for act, *pair in [*acts, ("request", "slot", "phone")]]
    custom = replace(read_dstc2(corpus).turns[0], semantics=semantics).to_supervision()["custom"]
    assert (custom["intent"], custom["slots"]) == ("inform+request", {"food": "thai", "request": ["addr", "phone"]})
    assert custom["nbest"] == [{"text": "tie", "score": -0.5}]
