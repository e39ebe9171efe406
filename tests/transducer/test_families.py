"""The built-in families, with tiny random weights, against the tools that they come from."""

import json

import numpy as np
import pytest
import soundfile
import torch
from click.testing import CliRunner

from k2garb import K2garbError, Recognizer, Tokens
from k2garb.acoustic import load_model
from k2garb.acoustic.transducer.frames import PADDING, Encoded
from k2garb.acoustic.transducer.joint import Trellis
from k2garb.cli.main import main
from k2garb.inputs.listing import read_inputs
from tests.acoustic.checkpoints import PIECES, SIZES, saved, utterances
from tests.acoustic.tiny import CLIPS, GRAMMAR
from tests.builders import log_softmax


def parakeet(folder, kind, symbols_per_frame=3):
    import transformers

    torch.manual_seed(0)
    config = getattr(transformers, f"Parakeet{kind}Config")(
        vocab_size=len(PIECES),
        blank_token_id=PIECES.blank,
        pad_token_id=0,
        decoder_hidden_size=24,
        max_symbols_per_step=symbols_per_frame,
        initializer_range=0.3,
        encoder_config={**SIZES, "subsampling_conv_channels": 8, "initializer_range": 0.15},
    )
    network, extractor = getattr(transformers, f"ParakeetFor{kind}")(config), transformers.ParakeetFeatureExtractor()
    with torch.no_grad():
        for name, values in network.named_parameters():  # Or a bias that is left out would not show.
            values += 0.2 * torch.rand_like(values) * ("bias" in name)
        inputs = extractor(utterances(24000)[0], sampling_rate=16000, return_tensors="pt")
        logits = network.eval()(**inputs, decoder_input_ids=torch.arange(len(PIECES))[None]).logits
        network.joint.head.bias -= logits.mean((0, 1, 2))  # Or one token would always win.
        network.joint.head.bias[PIECES.blank] += logits.std((0, 1, 2)).mean()
    network.generation_config.decoder_start_token_id = PIECES.blank
    network.generation_config.suppress_tokens = list(range(len(PIECES), len(network.joint.head.bias))) or None
    return saved(folder, network, extractor, PIECES)


@pytest.fixture(scope="module")
def tdt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tdt")
    parakeet(folder, "TDT")
    return str(folder)


@pytest.mark.parametrize("kind", ["RNNT", "TDT"])
def test_parakeet_is_transformers_own(tmp_path, kind):
    steps = 40  # transformers' TDT has no limit to the tokens at one frame.
    network, extractor = parakeet(tmp_path, kind, steps if kind == "TDT" else 3)
    model, (samples,) = load_model(str(tmp_path), "cpu", exact=True), utterances(24000)
    inputs, frames = extractor(samples, sampling_rate=16000, return_tensors="pt"), model.log_probs(samples)
    with torch.no_grad():
        expected = network.generate(**inputs, max_new_tokens=steps).sequences[0].tolist()
        logits = network(**inputs, decoder_input_ids=torch.tensor([[PIECES.blank, 3, 5]])).logits[0, 7, 2].numpy()
    tokens = [emission.prefix.token for emission in model.greedy(Encoded.of(frames))]
    expected = [token for token in expected if token != PIECES.blank]
    assert len(set(expected)) > 2 and tokens[: len(expected)] == expected

    def one_row(trellis):
        first = trellis.extended(trellis.root, 3)
        for prefix in (trellis.root, first, trellis.extended(first, 5)):
            (row,) = yield trellis, [prefix], 7
        return row

    (row,) = model.joint.run([one_row(Trellis(Encoded.of(frames).vectors, PIECES.blank))])
    assert row.tokens == pytest.approx(log_softmax(logits[: len(PIECES)]), abs=1e-3)


def test_stored_frames_keep_their_padding_and_give_the_same_result(tdt, tmp_path):
    soundfile.write(tmp_path / "tight.wav", utterances(8000)[0], 16000, "FLOAT")
    arguments = ["posteriors", str(tmp_path / "tight.wav"), "--model", tdt, "-o", str(tmp_path / "out")]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    recognizer, (cut,) = Recognizer.from_grammar(GRAMMAR, tdt), read_inputs([tmp_path / "out/cuts.jsonl.gz"])
    frames = cut.stored(recognizer.model)
    assert (frames[:, -1] == PADDING).sum() == 8
    stored, direct = recognizer.recognize([cut, tmp_path / "tight.wav"])
    assert stored.greedy and stored.to_dict() == direct.to_dict()
    assert all(0 <= word.start <= word.end <= 0.57 for word in stored.words)


def test_frames_keep_their_time_across_a_skipped_pause(tdt):
    (sound,) = utterances(16000)
    samples = np.concatenate([np.zeros(8000, "f4"), sound, np.zeros(48000, "f4"), sound, np.zeros(8000, "f4")])
    clock = Encoded.of(load_model(tdt, "cpu").log_probs(samples)).clock * 0.08
    assert not np.any((clock > 2.2) & (clock < 3.8)) and 5.4 < clock[-1] < 6


@pytest.mark.parametrize("command", [["align", "cuts.jsonl"], ["export", "lang", "--format", "k2", "-o", "out"]])
def test_commands_that_need_ctc_say_so(tdt, tmp_path, monkeypatch, command):
    from lhotse import CutSet, Recording

    monkeypatch.chdir(tmp_path)
    CutSet.from_cuts([Recording.from_file(CLIPS / "order.flac").to_cut()]).to_file("cuts.jsonl")
    Recognizer.from_grammar(GRAMMAR, tdt).language.save("lang")
    done = CliRunner().invoke(main, [*command, "--model", tdt])
    assert done.exit_code and "needs a CTC model, and this is a transducer" in done.output


def test_a_model_of_another_kind_is_refused(tmp_path):
    config = {"model_type": "whisper", "architectures": ["WhisperForConditionalGeneration"], "vocab_size": 9}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(K2garbError, match="whisper model is neither a CTC model nor a transducer"):
        load_model(str(tmp_path))


def icefall_export(folder):
    """Write the inputs, outputs and metadata of icefall's ``export-onnx.py``, around the simplest networks."""
    onnx = pytest.importorskip("onnx", reason="needs onnx")
    rng, symbols = np.random.default_rng(0), ["<blk>", *(symbol for symbol in PIECES.symbols if symbol[0] != "<")]
    size = len(symbols)

    def write(name, signature, body, metadata, **weights):
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {name} {signature} {{ {body} }}')
        for key, values in weights.items():
            typed = np.asarray(values, np.int64 if np.asarray(values).dtype.kind == "i" else np.float32)
            model.graph.initializer.append(onnx.numpy_helper.from_array(typed, key))
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, folder / f"{name}-epoch-1.onnx")

    write(
        "encoder",
        "(float[N, T, 80] x, int64[N] x_lens) => (float[N, U, 16] encoder_out, int64[N] encoder_out_lens)",
        """bands = Transpose<perm = [0, 2, 1]>(x)  mixed = Conv<strides = [4]>(bands, kernel)  bounded = Sin(mixed)
        encoder_out = Transpose<perm = [0, 2, 1]>(bounded)  encoder_out_lens = Div(x_lens, four)""",
        {"model_type": "zipformer2", "version": "1"},
        kernel=rng.normal(0, 0.02, (16, 80, 4)),
        four=4,
    )
    write(
        "decoder",
        "(int64[N, 2] y) => (float[N, 16] decoder_out)",
        "embedded = Gather(embedding, y)  flat = Flatten(embedded)  decoder_out = MatMul(flat, mixing)",
        {"context_size": "2", "vocab_size": str(size)},
        embedding=np.vstack([rng.normal(size=(size, 4)), np.zeros(4)]),  # The last row is for -1.
        mixing=rng.normal(0, 0.2, (8, 16)),
    )
    write(
        "joiner",
        f"(float[N, 16] encoder_out, float[N, 16] decoder_out) => (float[N, {size}] logit)",
        "summed = Add(encoder_out, decoder_out)  active = Tanh(summed)  logit = Gemm(active, head, bias)",
        {"joiner_dim": "16"},
        head=rng.normal(size=(16, size)),
        bias=5.0 * (np.arange(size) == 0),
    )
    (folder / "tokens.txt").write_text("".join(f"{symbol} {i}\n" for i, symbol in enumerate(symbols)), "utf-8")


def test_an_icefall_export_gives_sherpa_onnxs_greedy_result(tmp_path):
    sherpa = pytest.importorskip("sherpa_onnx", reason="needs sherpa-onnx")
    icefall_export(tmp_path)
    samples = soundfile.read(CLIPS / "order.flac", dtype="float32")[0]
    samples += np.random.default_rng(0).normal(0, 0.003, len(samples)).astype("f4")  # The two floor silence unalike.
    files = [*(f"{part}-epoch-1.onnx" for part in ("encoder", "decoder", "joiner")), "tokens.txt"]
    peer = sherpa.OfflineRecognizer.from_transducer(*(str(tmp_path / name) for name in files))
    stream = peer.create_stream()
    stream.accept_waveform(16000, samples)
    peer.decode_stream(stream)

    model = load_model(str(tmp_path), "cpu", exact=True)
    emissions = model.greedy(Encoded.of(model.log_probs(samples)))
    symbols = Tokens.from_file(tmp_path / "tokens.txt").symbols
    assert 10 < len(emissions) < len(samples) / 640 - 10
    assert [symbols[each.prefix.token].replace("▁", " ") for each in emissions] == stream.result.tokens
    assert [each.frame * 0.04 for each in emissions] == pytest.approx(stream.result.timestamps, abs=1e-3)
    assert Recognizer.from_grammar(GRAMMAR, tmp_path / files[2]).recognize(samples).status == "rejected"

    (tmp_path / files[1]).unlink()
    with pytest.raises(K2garbError, match="lacks its decoder"):
        load_model(str(tmp_path))
