"""``k2garb compare`` against the commands that it stands for, on made-up posteriors."""

import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from k2garb.cli.main import main
from k2garb.errors import K2garbError
from k2garb.experiments import posteriors
from k2garb.experiments.compare import compare
from k2garb.inputs.posteriors import store_posteriors
from k2garb.manifests.jsonl import read_manifest, write_manifest
from k2garb.scoring import score
from tests.builders import character_model, speak

PAGE = (Path(__file__).parents[2] / "docs" / "compare.md").read_text("utf-8")
GRAMMAR = """#JSGF V1.0; grammar cafe;
    public <order> = i want a [(small | large) {size}] (tea | latte) {drink};
    public <agree> = yes; public <name> = yves;"""
TEXT = "i want a tea\nbring me a large latte\nbring me a tea\ni want a small latte\nyes\n"
# What was said, what the model hears, the speaker and the state.
TURNS = [
    ("i want a tea", "i want a tee", "ann", "order"),
    ("I want a large latte.", "i want a large latte", "bob", "order"),
    ("bring me a tea", "bring me a tea", "ann", "order"),
    ("where is the door", "where is the dor", "bob", "order"),
    ("yes", "yes", "ann", "name"),
    ("", "", "bob", "order"),
]
HEAD = "models: {mine: exp/cuts.jsonl.gz}\n"
STRICT = "systems: {strict: {grammar: cafe.jsgf, preset: grammar}}\n"


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = character_model()
    model.name = "letters"
    monkeypatch.setattr(posteriors, "load_model", lambda name, device: {"letters": model}[name])
    cuts = []
    for number, (text, heard, speaker, state) in enumerate(TURNS):
        span = {"id": f"t{number}", "start": 0.0, "duration": 9.0, "channel": 0}
        turn = {**span, "recording_id": span["id"], "text": text, "speaker": speaker, "custom": {"state": state}}
        cut = {**span, "supervisions": [turn], "type": "MonoCut"}
        cuts.append(store_posteriors(cut, speak(model, heard), model, tmp_path / "exp"))
    write_manifest("exp/cuts.jsonl.gz", cuts)
    Path("tokens.txt").write_text("\n".join(model.tokens.symbols))
    Path("cafe.jsgf").write_text(GRAMMAR)
    Path("text.txt").write_text(TEXT)


def k2garb(line, fails=False):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == fails, result.output
    return result.stderr if fails else result.stdout


def run(config, **options):
    Path("compare.yaml").write_text(config)
    return compare("compare.yaml", **options)


def cells(config, *keys, **options):
    (exhibit,) = run(config, **options).exhibits.values()
    return {" ".join(cell[key] for key in keys): cell["value"] for cell in exhibit.cells}


def test_the_manual():
    Path("compare.yaml").write_text(example("yaml"))
    printed = k2garb(example("sh").removeprefix("k2garb"))
    assert all(Path(f"results/{name}.md").read_text() in printed for name in ("words", "learning"))
    assert {"greedy", "strict", "default", "other"} <= set(ElementTree.parse("results/words.svg").getroot().itertext())
    assert len(json.loads(Path("results/figures.json").read_text())["tables"]["learning"]) == 9
    assert len(list(read_manifest("results/results/mine@trigram@all.jsonl"))) == len(TURNS)
    exec(example("python"), {})


def test_figures_are_those_of_build_decode_and_score():
    config = """systems: {greedy: greedy, built: {grammar: cafe.jsgf, text: text.txt}, stored: {lang: lang}}
tables: {t: {figures: [garb.wer], baseline: greedy}}"""
    k2garb("build -o lang --grammar cafe.jsgf --text text.txt")
    k2garb("decode exp/cuts.jsonl.gz --lang lang --tokens tokens.txt --frame-shift 0.02 -o hyp.jsonl")
    heard = {f"t{number}": turn[1] for number, turn in enumerate(TURNS)}
    expected = score("exp/cuts.jsonl.gz", "hyp.jsonl", baseline=heard, intervals=True)["garb"]
    greedy, *others = run(HEAD + config).exhibits["t"].cells
    assert greedy["value"] == 2 / 18
    for cell in others:
        assert cell["value"] == expected["wer"] > 0
        assert (cell["interval"], cell["paired"]) == (expected["intervals"]["wer"], expected["paired"]["wer"])


def test_perplexity_needs_no_model_and_is_that_of_lm_ppl():
    config = "test: exp/cuts.jsonl.gz\nsystems: {n: {text: text.txt, lm: ngram, sweep: {order: [1, 2]}}}"
    found = cells(config, "figure", "at")
    for order in (1, 2):
        k2garb(f"build -o lang --text text.txt --lm ngram --order {order}")
        expected = json.loads(k2garb("lm ppl lang exp/cuts.jsonl.gz --json"))
        assert found[f"text.perplexity {order}"] == pytest.approx(expected["perplexity"])
        assert found[f"text.oov_rate {order}"] == pytest.approx(expected["oov"] / expected["words"])


def test_perplexities_over_different_vocabularies_come_with_their_unknown_words():
    config = "systems: {n: {text: text.txt, sweep: {first: [1, 5]}}}\ntables: {t: {figures: text.perplexity}}"
    found = cells(HEAD + config, "figure", "at")
    assert found["text.oov_rate 1"] > found["text.oov_rate 5"]
    Path("words.txt").write_text("\n".join(TEXT.split()))
    assert "text.oov_rate 1" not in cells(HEAD + config.replace("sweep", "vocab: words.txt, sweep"), "figure", "at")


def test_subsets_and_figures_with_no_value():
    config = """coverage: strict
subsets:
  in: {coverage: in}
  out: {coverage: Out}
  ann: {speaker: ann, coverage: [out]}
  none: {speaker: ann, coverage: silent}
tables: {t: {figures: [nist.words, text.perplexity]}}"""
    found = cells(HEAD + STRICT + config, "figure", "subset")
    assert [found[f"nist.words {name}"] for name in ("all", "in", "out", "ann", "none")] == [18, 10, 8, 4, 0]
    assert found["text.perplexity in"] > 1
    assert found["text.perplexity out"] is found["text.perplexity none"] is None


def test_the_references_states_choose_the_grammar_for_decoding_and_coverage():
    config = """test: test.jsonl
coverage: strict
subsets: {in: {coverage: in}}
systems: {strict: {grammar: cafe.jsgf, preset: grammar, states: {name: {rules: name}, confirm: {rules: agree}}}}
tables: {t: {figures: [nist.errors, nist.words]}}"""
    (turn,) = list(read_manifest("exp/cuts.jsonl.gz"))[4]["supervisions"]
    for state, errors in (("name", 1), ("confirm", 0)):
        write_manifest("test.jsonl", [{**turn, "custom": {"state": state}}])
        found = cells(HEAD + config, "figure", "subset")
        assert (found["nist.errors all"], found["nist.words in"]) == (errors, 1 - errors)


def test_variables_are_typed_and_never_read_as_yaml():
    config = """variables: {who: ann, lines: 1, text: text.txt}
test: exp/cuts.jsonl.gz
where: {speaker: "${who}"}
systems: {n: {text: "${text}", first: "${lines}"}}
tables: {t: {figures: [text.words, text.oov]}}"""
    assert cells(config, "figure") == {"text.words": 12, "text.oov": 3}
    Path("a: [b].txt").write_text(TEXT)
    variables = {"who": "bob", "lines": "2", "text": "a: [b].txt"}
    assert cells(config, "figure", variables=variables) == {"text.words": 11, "text.oov": 4}


def test_only_what_is_asked_for_is_built_and_decoded_once():
    steps = []
    run(
        example("yaml") + "  again: {systems: trigram, subsets: all, figures: garb.wer}",
        only=["learning", "again"],
        progress=steps.append,
    )
    assert sorted(steps) == sorted(
        s for at in ("2", "4", "all") for s in (f"Building trigram at {at}", f"Decoding trigram at {at} with mine")
    )


def test_resampling_by_a_field_draws_whole_speakers():
    config = HEAD + "resample_by: speaker\nsystems: {g: greedy}\ntables: {t: {figures: nist.sentence_error}}"
    (cell,) = run(config).exhibits["t"].cells
    assert (cell["value"], cell["interval"]) == (1 / 3, None)  # Each speaker has one wrong turn in three.
    assert run(config.replace("resample_by: speaker", "")).exhibits["t"].cells[0]["interval"]


def test_update_renews_only_the_marked_blocks():
    Path("compare.yaml").write_text(
        HEAD + STRICT + "coverage: strict\nanalyses: {corpus: {by: speaker}}\ntables: {t: {figures: nist.wer}}"
    )
    kept = "Intro\n<!-- table: t -->\nUnclosed\n<!-- table: another -->\nOld\n<!-- end -->\n"
    Path("R.md").write_text(kept + "<!-- table: corpus -->\nOld\n<!-- end -->\nProse\n<!-- plot: t -->\n<!-- end -->\n")
    k2garb("compare compare.yaml --update R.md")
    text, plot = Path("R.md").read_text(), Path("plots/t.svg").read_text()
    assert text.startswith(kept) and text.count("Old") == 1 and "Prose\n<!-- plot: t -->\n![t](plots/t.svg)\n" in text
    assert re.search(r"\| ann .* 2 \(67%\)", text)
    k2garb("compare compare.yaml --update R.md")
    assert (Path("R.md").read_text(), Path("plots/t.svg").read_text()) == (text, plot)
    assert "no place here" in k2garb("compare compare.yaml --update text.txt", fails=True)
    assert Path("text.txt").read_text() == TEXT


def test_names_stay_text():
    name = "../<b>|$x^$"
    findings = run(HEAD + f"systems: {{'{name}': greedy}}\ntables: {{'{name}': {{figures: nist.wer}}}}")
    findings.save("out")
    assert r"../\<b>\|$x^$" in str(findings)
    (plot,) = Path("out").glob("*.svg")
    assert name in ElementTree.parse(plot).getroot().itertext()


def test_tokens_stand_for_a_model():
    config = "models: {m: {cuts: exp/cuts.jsonl.gz, tokens: tokens.txt, frame_shift: 0.02}}\nsystems: {g: greedy}"
    assert cells(config, "figure")["transcript.wer"] == 2 / 18


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("# Nothing\n", "is empty"),
        (STRICT, "nothing to test on"),
        (HEAD, "no systems"),
        (HEAD + "sytems: {}", r":2:9: There is no key 'sytems'. Perhaps you mean 'systems'"),
        (HEAD + "systems: {a: {gramar: cafe.jsgf}}", ":2:.*Unknown key 'gramar'"),
        (HEAD + "systems: {a: {order: 2}}", ":2:.*nothing to build from"),
        (HEAD + "systems: {a: {lang: exp, order: 2}}", ":2:.*already built"),
        (HEAD + "systems: {a: {text: text.txt, sweep: {order: [2, 0]}}}", ":2:50: order cannot be 0"),
        (HEAD + "systems: {a: {text: text.txt, sweep: {order: [2], first: [1]}}}", "one key"),
        (HEAD + "systems: {a: {text: '${txt}'}}", ":2:.*no variable 'txt'"),
        (HEAD + STRICT + "tables: {t: {figures: nist.wer, systems: strikt}}", ":3:.*Perhaps you mean 'strict'"),
        (HEAD + STRICT + "tables: {t: {figures: wer}}", ":3:.*such as nist.wer"),
        (HEAD + STRICT + "tables: {t: {figures: nist.wre}}", ":3:.*Perhaps you mean 'wer'"),
        (HEAD + STRICT + "tables: {t: {figures: understanding.slot_recall}}", ":3:.*nothing to score"),
        ("test: exp/cuts.jsonl.gz\n" + STRICT + "tables: {t: {figures: nist.wer}}", ":3:.*needs posteriors"),
        (HEAD + STRICT + "where: {speaker: anne}", ":3:.*no speaker 'anne'. Perhaps you mean 'ann'"),
        (HEAD + STRICT + "where: {speker: ann}", ":3:.*no field 'speker'"),
        (HEAD + STRICT + "where: {speaker: bob, state: name}", ":3:.*no turns"),
        (HEAD + STRICT + "subsets: {a: {coverage: in}}", ":3:.*No grammar tells coverage"),
        (HEAD + STRICT + "analyses: {corpse: }", ":3:.*no analysis 'corpse'"),
        (HEAD + STRICT + "test: extra.jsonl", "cuts.jsonl.gz: This model has no posteriors for the id 'new'"),
    ],
)
def test_bad_configurations(config, message):
    write_manifest("extra.jsonl", [{"id": "new", "recording_id": "new", "start": 0, "text": "yes"}])
    with pytest.raises(K2garbError, match=message):
        run(config)
