"""The main job on synthetic speech, with wav2vec2-base."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from k2garb import Language, Recognizer
from k2garb.cli.main import main

ROOT = Path(__file__).parents[1]
CAFE, CLIPS, DATA = ROOT / "egs/demo/cafe.jsgf", ROOT / "egs/demo/clips", ROOT / "tests/data"
MODEL = "facebook/wav2vec2-base-960h"


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer.from_grammar(CAFE, MODEL)


@pytest.mark.parametrize(
    ("clip", "commands"),
    [
        (CLIPS / "order", [("order", {"size": "large", "drink": "coffee", "extra": "milk"})]),
        (CLIPS / "side_talk", [("order", {"size": "small", "drink": "hot chocolate"})]),
        (DATA / "erase", [("erase", {})]),
        (DATA / "hesitation", [("order", {"size": "large", "drink": "coffee"})]),
        (DATA / "late_repair", [("order", {"size": "small", "drink": "coffee"})]),
        (DATA / "two_commands", [("erase", {}), ("order", {"size": "small", "drink": "tea"})]),
    ],
)
def test_commands_are_understood(recognizer, clip, commands):
    result = recognizer.recognize(clip.with_suffix(".flac"))
    assert (result.id, result.status) == (clip.name, "accepted")
    assert [(command.intent, command.slots) for command in result.commands] == commands


@pytest.mark.parametrize("clip", ["small_latte", "repair"])
def test_a_lexicon_teaches_a_word_that_the_model_is_sure_to_misspell(recognizer, clip):
    taught = Recognizer(Language.from_grammar(recognizer.language.grammar, {"latte": ["larte"]}), recognizer.model)
    result = taught.recognize(DATA / f"{clip}.flac")
    assert result.greedy.endswith("small larte")
    assert (result.status, result.slots) == ("accepted", {"size": "small", "drink": "latte"})


@pytest.mark.parametrize(
    ("clip", "reason"),
    [
        (CLIPS / "off_topic", "no command"),
        (DATA / "dont_erase", "negation"),
        (DATA / "do_not_stop", "negation"),
        (DATA / "without", "negation"),
        (DATA / "stop_in_passing", "extra words"),
    ],
)
def test_garbage_never_changes_the_meaning(recognizer, clip, reason):
    result = recognizer.recognize(clip.with_suffix(".flac"))
    assert (result.status, result.intent) == ("rejected", None)
    assert result.reason.startswith(reason)


def test_arrays_and_cuts_are_heard_like_files(recognizer):
    from lhotse import CutSet, Recording

    path = DATA / "erase.flac"
    pcm, rate = soundfile.read(path, dtype="int16")
    cut = Recording.from_file(path).to_cut()
    results = [
        recognizer.recognize(pcm),
        recognizer.recognize(np.repeat(pcm, 3), sampling_rate=3 * rate),
        *recognizer.recognize(CutSet.from_cuts([cut, cut.pad(3)])),
    ]
    assert [result.intent for result in results] == ["erase"] * 4


@pytest.mark.parametrize("samples", [np.zeros(0), np.ones(100), np.zeros(32000)])
def test_silence_and_empty_audio_are_no_speech(recognizer, samples):
    assert recognizer.recognize(samples).status == "no_speech"


def test_stored_posteriors_give_the_results_of_the_audio(recognizer, tmp_path):
    from lhotse import CutSet

    def run(*arguments):
        return CliRunner().invoke(main, [*map(str, arguments), "--model", MODEL], catch_exceptions=False)

    stored = run("posteriors", DATA / "erase.flac", tmp_path / "lost.wav", "-o", tmp_path)
    assert (stored.exit_code, "lost.wav: There is no such file" in stored.stderr) == (1, True)
    (cut,) = CutSet.from_file(tmp_path / "cuts.jsonl.gz")
    assert cut.load_posteriors().shape == (pytest.approx(cut.duration / 0.02, abs=1.5), 32)
    decoded = run("decode", tmp_path / "cuts.jsonl.gz", "--grammar", CAFE)
    assert json.loads(decoded.stdout) == recognizer.recognize(DATA / "erase.flac").to_dict()
    cut.recording = None
    assert recognizer.recognize(cut).intent == "erase"
