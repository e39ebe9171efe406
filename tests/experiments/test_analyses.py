"""The Dialogos analyses, on a made-up corpus small enough to count by hand."""

import re
from pathlib import Path

import pytest
import yaml

from k2garb.errors import K2garbError
from k2garb.experiments.compare import compare
from k2garb.manifests.jsonl import write_manifest

CONFIG = """
test: test.jsonl
subsets: {asked: {state: food}}
systems:
  model: {text: train.jsonl, grammar: g.jsgf, class_rules: food, sweep: {first: {5: 5, all: null}}}
analyses:
  utterances: {system: model, sizes: [1, all], states: food}
  rescoring: {systems: model, tune: test.jsonl, understand: model, subsets: asked}
  merging: {system: model, sizes: all, requests: {food: ask}, tune: test.jsonl, understand: model}
"""


def turn(number, text, state, heard=(), **slots):
    nbest = [{"text": each, "score": -0.1 * rank} for rank, each in enumerate(heard)]
    custom = {"state": state, "slots": slots, "nbest": nbest}
    return {"id": str(number), "recording_id": "r", "start": 0, "duration": 1, "text": text, "custom": custom}


@pytest.fixture
def config(tmp_path):
    said = [("thai food", "food"), ("goodbye", "end"), ("greek food", "food")] * 4 + [("uh thai", "food")]
    write_manifest(tmp_path / "train.jsonl", (turn(n, *each) for n, each in enumerate(said)))
    tests = [
        turn(0, "thai food", "food", ["tie food", "thai food"], food="thai"),
        turn(1, "greek please", "food", ["geek please"], food="greek"),
        turn(2, "goodbye", "end", ["goodbye", "food"]),
        turn(3, "[noise]", "end"),
    ]
    write_manifest(tmp_path / "test.jsonl", tests)
    (tmp_path / "g.jsgf").write_text("#JSGF V1.0; public <ask> = <food> {food} (food | please); <food> = thai | greek;")
    (tmp_path / "c.yaml").write_text(CONFIG)
    return tmp_path / "c.yaml"


def rows(config, analysis, exhibit):
    table = compare(config, only=[analysis]).exhibits[exhibit].table
    return [[cell.split(" [")[0] for cell in row] for row in table.rows]


def test_coverage_and_saturation(config):
    assert rows(config, "utterances", "coverage")[0] == ["1", "<food> food", "8", "61.5", "33.3"]
    assert rows(config, "utterances", "saturation") == [["all", "1", "2", "66.7"], ["food", "1", "1", "50.0"]]


def test_rescoring_lies_between_the_first_and_the_best_of_each_list(config):
    first, _, rescored, best, said = (row[3:] for row in rows(config, "rescoring", "rescoring"))
    assert (first, rescored, said[-1]) == (["60.0", "0.0", "50.0"], ["80.0", "50.0", "75.0"], "100.0")
    assert best == rescored


def test_merging_counts_events_and_predicts_the_grammar_better(config):
    assert rows(config, "merging", "events")[0][:6] == ["food", "all", "9", "24", "3", "2"]
    unused, merged, added = map(float, rows(config, "merging", "merging_grammar")[0][2:])
    assert unused > merged > added


def test_merging_sets_a_narrow_grammar_beside_a_wide_one(config):
    config.write_text(CONFIG.replace("{food: ask}", "{food: {narrow: food, wide: [ask, food]}}"))
    exhibits = compare(config, only=["merging"]).exhibits
    narrow, wide = exhibits["events"].table.rows
    assert (narrow[0], wide[0]) == ("food, narrow", "food, wide")
    assert int(narrow[3]) < int(wide[3])  # More of the text's trigrams are the wide grammar's too.
    for words, gains in zip(exhibits["merging_words"].table.rows, exhibits["merging_gain"].table.rows, strict=True):
        unused, *merged = map(float, words[2:])
        assert [float(gain.split()[0]) for gain in gains[2:]] == pytest.approx([each - unused for each in merged])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("{food: ask}", "{food: asks}", "no rule 'asks'"), ("states: food", "states: fod", "no state 'fod'")],
)
def test_a_wrong_name_is_refused(config, old, new, message):
    config.write_text(CONFIG.replace(old, new))
    with pytest.raises(K2garbError, match=message):
        compare(config)


def test_without_one_reader_each_system_reads_its_own_hypotheses(config):
    shared = rows(config, "rescoring", "rescoring")
    config.write_text(CONFIG.replace("understand: model, subsets", "subsets"))
    assert rows(config, "rescoring", "rescoring")[2:] == shared[2:]


def test_a_learning_curve_of_the_understanding_rate(tmp_path):
    said = [("thai food please", "find", {"food": "thai"}), ("greek food please", "find", {"food": "greek"})] * 3
    said += [("goodbye now", "end", {})] * 6
    turns = [turn(n, text, None, **slots) for n, (text, _, slots) in enumerate(said)]
    for each, (_, intent, _) in zip(turns, said, strict=True):
        each["custom"]["intent"] = intent
    write_manifest(tmp_path / "t.jsonl", turns)
    system = "{text: t.jsonl, parser: crf, sweep: {first: [6, 12]}}"
    plan = f"test: t.jsonl\nsystems: {{a: {system}}}\ntables: {{curve: {{figures: parsed.command_accuracy}}}}"
    (tmp_path / "c.yaml").write_text(plan)
    assert [cell["value"] for cell in compare(tmp_path / "c.yaml").exhibits["curve"].cells] == [0.5, 1]


def test_the_recipes_pages_mark_only_tables_that_a_run_renews(config):
    analysed = {"corpus", *compare(config).exhibits}
    recipes = [path.parent for path in Path(__file__).parents[2].glob("egs/*/compare.yaml")]
    assert recipes
    for recipe in recipes:
        plans = [yaml.safe_load(path.read_text("utf-8")) for path in recipe.glob("*.yaml")]
        tables = {name for plan in plans for name in plan.get("tables", ())}
        marked = re.findall(r"<!-- (?:table|plot): (.+?) -->", (recipe / "RESULTS.md").read_text("utf-8"))
        assert set(marked) <= tables | analysed, recipe.name
