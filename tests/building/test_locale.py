"""Building in a language other than English."""

import json

from click.testing import CliRunner

from k2garb import Language, Recognizer
from k2garb.building.texts import TextReader
from k2garb.cli.main import main


def build(text):
    built = CliRunner().invoke(main, ["build", "--text", str(text), "--locale", "de", "-o", str(text.parent / "lang")])
    assert built.exit_code == 0, built.output
    return text.parent / "lang"


def test_text_is_read_by_its_locale():
    text = TextReader((), "de", True).sentences(["um 7:30 Uhr äh 2 000 €"])
    assert " ".join(text.to_lists()[0]) == "um sieben uhr dreißig GARB zweitausend euro"


def test_a_builtin_class_is_stored_with_its_locale(tmp_path):
    (tmp_path / "text.txt").write_text("dimme auf <builtin.percent>\nmach es <builtin.percent> heller\n")
    (percent,) = Language.load(build(tmp_path / "text.txt")).kind.model.classes.values()
    assert percent.value(["zwanzig", "prozent"]) == 20


def test_the_learnt_parser_reads_the_locales_numbers(tmp_path):
    turns = [
        {"text": f"{verb} um {number} prozent", "intent": intent, "slots": {"step": number}}
        for verb, intent in (("erhöhe", "up"), ("senke", "down"))
        for number in (5, 10, 15, 20, 30, 40)
    ]
    (tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, turns)))
    result = Recognizer.load(build(tmp_path / "turns.jsonl")).parse("senke um 27 %")
    assert (result.intent, result.slots) == ("down", {"step": 27})
