"""HLG.fst, decoded by the real kaldi-decoder and sherpa-onnx."""

import subprocess
import sys

import kaldifst
import pytest

from k2garb import K2garbError, Recognizer
from k2garb.export import export_openfst, openfst
from tests.acoustic.tiny import CLIPS, GRAMMAR, ROOT, TEXTS, trained
from tests.export.cases import MODELS, best, recognizer, table, utterances


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("kind", "garbage"), [("grammar", True), ("grammar", False), ("ngram", True)])
def test_kaldi_decoder_finds_the_same_words_and_costs(tmp_path, model, kind, garbage):
    kaldi_decoder = pytest.importorskip("kaldi_decoder", reason="needs kaldi-decoder")
    ours = recognizer(model, kind, garbage=garbage)
    export_openfst(ours, tmp_path)
    graph, words = kaldifst.StdVectorFst.read(str(tmp_path / "HLG.fst")), table(tmp_path / "words.txt")
    assert table(tmp_path / "tokens.txt") == list(ours.model.tokens.symbols)
    for log_probs in utterances(ours.model):
        decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(beam=1000))
        decoder.decode(kaldi_decoder.DecodableCtc(log_probs))
        assert decoder.reached_final()
        _, _, ids, weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
        expected, cost = best(ours, log_probs)
        assert [words[id] for id in ids] == expected
        assert weight.value1 + weight.value2 == pytest.approx(cost, rel=1e-4)


def test_sherpa_onnx_finds_the_same_words_from_audio(tmp_path):
    pytest.importorskip("sherpa_onnx", reason="needs sherpa-onnx")
    folder = trained()[0]
    export_openfst(Recognizer.from_grammar(GRAMMAR, folder), tmp_path)
    script = ROOT / "egs/icefall/decode_sherpa.py"
    command = [sys.executable, script, "--model", folder / "model.onnx", "--graph-dir", tmp_path]
    output = subprocess.check_output([*command, *CLIPS.glob("*.flac")], text=True)
    assert dict(line.split(" ", 1) for line in output.splitlines()) == TEXTS


def test_a_garbage_model_that_no_loop_can_stand_for_is_refused(tmp_path):
    with pytest.raises(K2garbError, match="--garbage-model best"):
        export_openfst(recognizer(garbage_model="star"), tmp_path)


def test_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(openfst, "MAX_ARCS", 100)
    with pytest.raises(K2garbError, match="over 100 arcs"):
        export_openfst(recognizer(), tmp_path / "out")
    assert not (tmp_path / "out").exists()
