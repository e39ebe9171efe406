"""``k2garb listen`` and ``k2garb decode --turns``."""

import io
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from k2garb import K2garbError
from k2garb.cli.main import main
from k2garb.cli.output import print_live, print_table
from k2garb.live import TurnResult, sources
from tests.acoustic.tiny import GRAMMAR
from tests.live.tones import RATE, ToneModel, chunks, say

TALK = (1, "a large tea", 2, "do not stop", 2, "erase this")
TURNS = [("accepted", "a large tea"), ("rejected", "do not stop"), ("accepted", "erase this")]


@pytest.fixture(autouse=True)
def _tone_model(monkeypatch):
    monkeypatch.setattr("k2garb.acoustic.load_model", lambda *_: ToneModel())


def run(*arguments, input=None):
    arguments = list(map(str, [*arguments, "--grammar", GRAMMAR]))
    result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def turns(lines):
    return [(line["status"], line["transcript"]) for line in lines if not line["partial"]]


def encoded(format, rate=RATE, subtype="PCM_16", channels=1):
    soundfile.write(
        data := io.BytesIO(), np.tile(say(*TALK, rate=rate)[:, None], channels), rate, subtype, None, format
    )
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (encoded("RAW"), []),
        (encoded("RAW", 8000, channels=2), ["--sampling-rate", 8000, "--channels", 2]),
        (encoded("WAV", 48000, channels=2), []),
    ],
    ids=["raw", "raw stereo", "wav"],
)
def test_pcm_on_standard_input(data, options):
    result, lines = run("listen", *options, input=data)
    assert (result.exit_code, turns(lines), len(lines)) == (0, TURNS, 3)
    assert lines[2]["start"] == pytest.approx(6.78, abs=0.05)


def test_partial_results_are_asked_for():
    _, lines = run("listen", "--partials", input=encoded("RAW"))
    assert turns(lines) == TURNS
    assert any(line["partial"] for line in lines)


def test_empty_input_is_no_speech():
    assert turns(run("listen", input=b"")[1]) == [("no_speech", "")]


@pytest.mark.parametrize(
    ("data", "message"),
    [(encoded("FLAC"), "not raw PCM"), (encoded("WAV", subtype="PCM_24"), "24 bits"), (b"RIFF\0", "WAV header")],
    ids=["flac", "24 bits", "cut short"],
)
def test_what_is_not_pcm_is_refused(data, message):
    result, _ = run("listen", input=data)
    assert (result.exit_code, message in result.stderr) == (1, True)


@pytest.fixture
def device(monkeypatch):
    """Stands in for sounddevice, with a microphone that records ``TALK`` and then stops."""

    class RawInputStream:
        def __init__(self, rate, size, device, channels, dtype, callback):
            library.opened, self.callback = [rate, device], callback

        def start(self):
            for number, chunk in enumerate(chunks(encoded("RAW", 48000), 1920)):
                self.callback(chunk, 960, None, SimpleNamespace(input_overflow=number == library.overflow))

        def close(self):
            library.opened.append("closed")

    library = SimpleNamespace(
        RawInputStream=RawInputStream, PortAudioError=OSError, query_devices=lambda *_: {"default_samplerate": 48000.0}
    )
    library.overflow = None
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    monkeypatch.setattr(sources, "_STALLED", 0.01)
    return library


def test_a_microphone_that_is_unplugged(device):
    result, lines = run("listen", "--microphone", 3)
    assert (turns(lines), device.opened) == (TURNS[:2], [48000, 3, "closed"])
    assert "The microphone has stopped" in result.stderr


def test_a_turn_that_lost_audio_is_rejected(device):
    device.overflow = 70  # Within the first sentence.
    result, lines = run("listen", "--microphone", 3)
    assert turns(lines) == [("rejected", "a large tea"), TURNS[1]]
    assert lines[0]["reason"].startswith("dropout") and "overflowed at 1.4 s" in result.stderr


def test_a_backlog_does_not_grow_for_ever(device, monkeypatch):
    monkeypatch.setattr(sources, "_MOST_BEHIND", 2.0)
    with sources.microphone() as source, pytest.raises(K2garbError, match="2 s behind"):
        next(source.chunks)


def test_without_the_library_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert "extra 'listen'" in run("listen", "--microphone", "usb")[0].stderr


def test_a_terminal_keeps_only_finished_turns_and_text_stays_text(capsys):
    done = TurnResult("0", "rejected", "[bold]why", start=1, end=2, ended_by="pause").to_dict()
    print_live([TurnResult("0", "rejected", transcript="early", partial=True).to_dict(), done])
    print_table([done])
    shown = capsys.readouterr().out
    assert (shown.count("1.0-2.0"), shown.count("[bold]why"), "early" in shown) == (2, 2, False)


def test_decode_cuts_recordings_into_turns(tmp_path):
    (tmp_path / "call.wav").write_bytes(encoded("WAV"))
    (tmp_path / "empty.wav").touch()
    result, lines = run("decode", tmp_path, "--turns")
    assert (result.exit_code, turns(lines)) == (1, [*TURNS, ("error", "")])
    assert [line["id"] for line in lines] == ["call-0000", "call-0001", "call-0002", "empty"]
    run("decode", tmp_path, "--turns", "-o", tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == result.stdout
    assert len(run("decode", tmp_path / "call.wav", "--turns", "--pause", 3)[1]) == 1
    assert run("decode", tmp_path, "--pause", 3)[0].exit_code == 2

    _, lines = run("decode", tmp_path / "call.wav", "--turns", "--supervisions")
    assert [(line["recording_id"], round(line["start"], 1)) for line in lines] == [("call", t) for t in (1, 3.9, 6.8)]
