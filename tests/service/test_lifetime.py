"""Starting, reloading and stopping, and the examples."""

import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import threading
from unittest.mock import Mock

import pytest
import soundfile
from click.testing import CliRunner

from k2garb import Recognizer
from k2garb.cli.main import main
from k2garb.cli.serve import chosen_addresses, serve
from k2garb.decoding import ctc_scorer
from k2garb.locales import sounds
from k2garb.search import cpu
from k2garb.service.access import LOOPBACK, Address
from k2garb.service.limits import Limits
from tests.live.tones import RATE, ToneModel, say
from tests.pages import page
from tests.service.running import CAFE, MODEL, ROOT, WAIT, Clients, pcm, running, until

WITH_TONES = """
from k2garb.cli import serve
from tests.live.tones import ToneModel
serve.chosen_model = lambda *arguments, **options: ToneModel()
serve.serve()
"""


def build(folder, grammar, states=""):
    (folder / "g.jsgf").write_text(f"#JSGF V1.0; grammar g; {grammar}")
    (folder / "c.yaml").write_text(f"grammar: g.jsgf\nlm: grammar\n{states}")
    done = CliRunner().invoke(main, ["build", str(folder / "c.yaml"), "-o", str(folder / "lang")])
    assert done.exit_code == 0, done.output


def test_a_rebuilt_language_reaches_open_streams(tmp_path):
    build(tmp_path, "public <order> = a <drink>; public <stop> = stop; <drink> = tea;", "states: {ask: {rules: stop}}")
    with (
        running(lambda: Recognizer.load(tmp_path / "lang", MODEL)) as clients,
        clients.vosk() as listed,
        clients.vosk() as asked,
    ):
        listed.configure(lists={"drink": ["chai"]})
        asked.configure(state="ask")
        assert [asked.turn(text)["text"] for text in ("stop", "a tea")] == ["stop", ""]
        audio = pcm(0.4, "one chai", 1.4)
        assert not listed.play(audio[:20_000])
        build(tmp_path, "public <order> = one <drink>; <drink> = tea;")
        until(lambda: clients.health()["language_version"] == 2)
        assert [reply["text"] for reply in listed.play(audio[20_000:])] == ["one chai"]

        reply = asked.turn("stop")
        assert (reply["text"], reply["turns"][0]["state"]) == ("stop", "ask") and "earlier language" in reply["warning"]
        asked.configure(state=None)
        reply = asked.turn("one tea")
        assert reply["text"] == "one tea" and "warning" not in reply

        (tmp_path / "lang/language.npz").write_bytes(b"broken")
        until(lambda: clients.health()["reload_failed"])
        assert listed.turn("one chai")["text"] == "one chai"
        build(tmp_path, "public <order> = two <drink>; <drink> = tea;")
        until(lambda: not clients.health()["reload_failed"])
        assert listed.turn("two chai")["text"] == "two chai"


def test_a_new_file_in_a_folder_of_sentences_is_loaded(tmp_path):
    def write(name):
        (tmp_path / f"{name}.yaml").write_text(f"language: en\nintents: {{{name}: {{data: [sentences: [{name}]]}}}}")

    write("stop")
    with running(lambda: Recognizer.from_grammar(tmp_path, MODEL), [tmp_path]) as clients:
        write("go")
        until(lambda: "go" in clients.service.languages.recognizer.language.intents)
        assert clients.transcribe(pcm(0.4, "go", 0.2))["text"] == "go"


def test_a_turn_that_outlasts_the_grace_is_not_accepted():
    with running(limits=Limits(grace=0.2)) as clients, clients.vosk() as client:
        client.play(pcm(0.4, "a large tea"))  # "with milk" might have followed.
        clients.stop()
        reply = client.read()
        (turn,) = reply["turns"]
        assert (reply["text"], turn["candidate"]["intent"]) == ("", "order") and turn["reason"].startswith("cut short")
        assert (client.read()["code"], client.close_code()) == ("stopping", 1001)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_command_reloads_at_sighup_and_finishes_open_turns_at_sigterm(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfsecret\r\n")
    options = f"--wyoming tcp://{LOOPBACK}:0 --websocket 0 --sampling-rate {RATE} --token-file".split()
    command = [sys.executable, "-c", WITH_TONES, "--grammar", CAFE, *options, tmp_path / "token"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        (watchdog := threading.Timer(3 * WAIT, process.kill)).start()
        try:
            urls = [process.stderr.readline().split()[-1].split("://") for _ in range(2)]
            clients = Clients({scheme: Address.parse(address, scheme) for scheme, address in urls})
            process.send_signal(signal.SIGHUP)
            until(lambda: clients.health()["language_version"] == 2)
            assert clients.transcribe(pcm(0.4, "stop", 0.2), token="secret")["text"] == "stop"
            with clients.vosk("?token=secret") as speaking, clients.vosk("?token=secret") as idle:
                audio = pcm(0.4, "a large tea with milk", 0.6)
                speaking.play(audio[:40_000])
                process.terminate()
                assert (idle.read()["code"], idle.close_code()) == ("stopping", 1001)
                speaking.exchange(audio[40_000:])
                assert speaking.exchange(pcm(1))["text"] == "a large tea with milk"
                assert (speaking.read()["code"], speaking.close_code()) == ("stopping", 1001)
            assert process.wait(WAIT) == 0 and not re.search("tea|secret|Traceback", process.stderr.read())
        finally:
            watchdog.cancel()
            process.kill()


def test_warming_up_reads_the_dictionaries_and_runs_the_kernels_of_doubtful_words(monkeypatch):
    recognizer = Recognizer.from_grammar(CAFE, MODEL, engine="cpu")
    slow = [(sounds, "_dictionary"), (sounds, "_spaced_languages"), (ctc_scorer, "ctc_forward"), (cpu, "write_nbest")]
    for module, name in slow:
        monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    sounds.frequency.cache_clear()
    recognizer.stream().warm_up()
    assert [name for module, name in slow if not getattr(module, name).called] == []


def test_addresses_are_on_the_loopback_unless_stated():
    assert chosen_addresses(None, None) == {"tcp": (LOOPBACK, 10300), "ws": (LOOPBACK, 2700)}
    assert chosen_addresses(None, ":81") == {"ws": (LOOPBACK, 81)}
    (stated,) = chosen_addresses("tcp://0.0.0.0:10300", None).values()
    assert stated == ("0.0.0.0", 10300) and not stated.is_loopback


def test_bad_options_get_one_plain_error(tmp_path, monkeypatch):
    monkeypatch.setattr("k2garb.cli.serve.chosen_model", lambda *arguments, **options: ToneModel())
    (tmp_path / "empty").write_text("\n")
    with socket.create_server((LOOPBACK, 0)) as taken:
        for options, cause in [
            (["--websocket", str(taken.getsockname()[1])], "Cannot listen on 127.0.0.1"),
            (["--wyoming", "unix:///run/a"], "is no address"),
            (["--websocket", "99999"], "is no address"),
            (["--websocket", "0", "--token-file", str(tmp_path / "empty")], "not one word"),
            (["--websocket", "0", "--trust", "192.0.2.1"], "there is none"),
            (["--websocket", "0", "--pause", "0"], "pause cannot be"),
        ]:
            done = CliRunner().invoke(main, ["serve", "--grammar", str(CAFE), *options], catch_exceptions=False)
            assert done.exit_code and cause in done.output


def test_the_examples(cafe, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "egs/demo/clips").mkdir(parents=True)
    soundfile.write("egs/demo/clips/order.flac", say(0.4, "a large coffee with milk", 0.2), RATE)
    url, text = f"ws://{cafe.addresses['ws']}", page("service.md")
    (code,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert code.count("ws://127.0.0.1:2700") == 1
    exec(code.replace("ws://127.0.0.1:2700", url), {})
    for line in re.findall(r"^k2garb serve (.*)", text.replace("\\\n", ""), re.MULTILINE):
        serve.make_context("serve", line.split())

    client = runpy.run_path(str(ROOT / "egs/service/client.py"))["main"]
    client(url, "egs/demo/clips/order.flac")
    assert capsys.readouterr().out.endswith('order {"size": "large", "drink": "coffee", "extra": "milk"}\n')
    with pytest.raises(SystemExit, match="no dialogue state"):
        client(url, "egs/demo/clips/order.flac", '{"state": "ask"}')
