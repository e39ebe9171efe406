"""The commands, from audio to results, with a transducer of tones."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from k2garb import Recognizer
from k2garb.cli.main import main
from tests.acoustic.tiny import GRAMMAR
from tests.live.tones import RATE, say
from tests.transducer.models import ToneTransducer

ORDERS = [f"a {size} {drink}" for size in ("small", "medium", "large") for drink in ("tea", "latte", "coffee")]
TEXTS = [*ORDERS, *ORDERS, "erase this", "stop", "how are you"]
SAID = {f"turn{number:02d}": text for number, text in enumerate(TEXTS)}
INTENTS = ["order"] * 18 + ["erase", "stop", None]


@pytest.fixture(autouse=True)
def _tones(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module in ("acoustic", "experiments.posteriors"):
        monkeypatch.setattr(f"k2garb.{module}.load_model", lambda *_, **__: ToneTransducer())


@pytest.fixture
def cuts():
    """Store the frames of ``SAID``, with their labels in labels.jsonl."""
    Path("audio").mkdir()
    for id, text in SAID.items():
        soundfile.write(f"audio/{id}.wav", say(0.1, text, 0.1), RATE)
    typed = Recognizer.from_grammar(GRAMMAR, ToneTransducer()).parse
    labels = [
        {"id": id, "text": text, "intent": typed(text).intent, "slots": typed(text).slots} for id, text in SAID.items()
    ]
    Path("labels.jsonl").write_text("".join(json.dumps(label) + "\n" for label in labels))
    run("posteriors audio -o exp")
    return "exp/cuts.jsonl.gz"


def run(command, *arguments, input=None):
    done = CliRunner().invoke(main, [*command.split(), *map(str, arguments)], input=input, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_job_gives_the_same_from_audio_and_from_stored_frames(cuts):
    run("decode audio -o direct.jsonl --nbest 2 --grammar", GRAMMAR)
    run(f"decode {cuts} -o stored.jsonl --nbest 2 --grammar", GRAMMAR)
    direct, stored = (lines(Path(f"{name}.jsonl").read_text()) for name in ("direct", "stored"))
    assert direct == stored and [result["intent"] for result in stored] == INTENTS


def test_compare(cuts):
    config = {
        "models": {"tones": cuts},
        "test": "labels.jsonl",
        "systems": {"greedy": "greedy", "strict": {"grammar": str(GRAMMAR), "preset": "grammar"}},
        "tables": {"words": {"figures": "transcript.wer"}},
    }
    Path("compare.yaml").write_text(json.dumps(config))
    run("compare compare.yaml -o results")
    greedy, strict = (lines(Path(f"results/results/tones@{name}.jsonl").read_text()) for name in config["systems"])
    assert [result["text"] for result in greedy] == list(SAID.values())
    assert [result["text"] for result in strict[:-1]] == list(SAID.values())[:-1]


def test_tune(cuts, monkeypatch):
    monkeypatch.setattr("k2garb.experiments.tuning.CANDIDATES", {"garbage_entry": (5.0, 8.0)})
    monkeypatch.setattr("k2garb.experiments.tuning.THRESHOLDS", (0.6, 0.9))
    run("build -o lang --lm grammar --grammar", GRAMMAR)
    report = run(f"tune lang {cuts} --labels labels.jsonl")
    assert report.count("20/20") >= 2 and "Nothing did better" in report and "for tones" in report


def test_listen():
    audio = (say(1, "a large tea", 2, "do not stop", 2, "erase this", 1) * 32767).astype("<i2").tobytes()
    results = lines(run("listen --grammar", GRAMMAR, input=audio))
    assert [result["intent"] for result in results] == ["order", None, "erase"]
    assert results[2]["start"] == pytest.approx(6.78, abs=0.05)


def test_the_services_streams_take_turns_at_the_encoder():
    pytest.importorskip("wyoming", reason="needs the extra 'serve'")
    from k2garb.service.queued_model import shared_by_streams
    from tests.service.running import pcm, running

    model, said = ToneTransducer(), ["a large tea", "erase this", "do not stop"]
    with running(lambda: Recognizer.from_grammar(GRAMMAR, shared_by_streams(model))) as clients:
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(lambda text: clients.transcribe(pcm(0.4, text, 0.4)), said))
        with clients.vosk() as client:
            assert client.turn("stop")["text"] == "stop"
    assert [reply["text"] for reply in replies] == [*said[:2], ""] and len(model.threads) == 1
