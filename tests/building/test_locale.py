"""Building in a language other than English."""

from click.testing import CliRunner

from k2garb import Language
from k2garb.building.texts import TextReader
from k2garb.cli.main import main


def test_text_is_read_by_its_locale():
    text = TextReader((), "de", True).sentences(["um 7:30 Uhr äh 2 000 €"])
    assert " ".join(text.to_lists()[0]) == "um sieben uhr dreißig GARB zweitausend euro"


def test_a_builtin_class_is_stored_with_its_locale(tmp_path):
    (tmp_path / "text.txt").write_text("dimme auf <builtin.percent>\nmach es <builtin.percent> heller\n")
    arguments = ["build", "--text", str(tmp_path / "text.txt"), "--locale", "de", "-o", str(tmp_path / "lang")]
    built = CliRunner().invoke(main, arguments)
    assert built.exit_code == 0, built.output
    (percent,) = Language.load(tmp_path / "lang").kind.model.classes.values()
    assert percent.value(["zwanzig", "prozent"]) == 20
