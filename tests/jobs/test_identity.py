from dataclasses import replace

from k2garb import Language, Recognizer
from k2garb.cli.main import main
from k2garb.jobs.tasks import Decode
from tests.builders import character_model


def test_a_job_knows_all_of_its_language_and_compiles_no_other_state(tmp_path, monkeypatch):
    (tmp_path / "turns.csv").write_text("text,state\na tea,order\nyes,confirm\n")
    main(["build", "--text", str(tmp_path / "turns.csv"), "-o", str(tmp_path)], standalone_mode=False)
    compiled, for_state = [], Language.for_state
    monkeypatch.setattr(Language, "for_state", lambda *args: compiled.append(args[1]) or for_state(*args))

    def identity(**changes):
        language = replace(Language.load(tmp_path), **changes)
        return repr(Decode(lambda: Recognizer(language, character_model())).identity())

    assert identity() == identity() != identity(harmless=(("cheers",),))
    assert not any(compiled)
