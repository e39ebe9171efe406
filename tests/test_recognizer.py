from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from k2garb import Command, K2garbError, Language, Recognizer, Result, load_grammar
from k2garb.shielding import unshielded
from tests.builders import character_model, log_softmax, speak, subword_model

CAFE = Path(__file__).parents[1] / "egs/demo/cafe.jsgf"
MODEL = character_model()


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer.from_grammar(CAFE, MODEL)


def noisy(model, text, seed):
    clean = speak(model, text)
    return log_softmax(clean + np.random.default_rng(seed).normal(size=clean.shape))


@pytest.mark.parametrize("model", [character_model(), subword_model()])
def test_results_do_not_depend_on_engine_batch_or_order(engine, model):
    batch = {text: noisy(model, text, seed) for seed, text in enumerate(["so a tea", "stop", "what", ""])}
    reference = Recognizer.from_grammar(CAFE, model, nbest=2)
    alone = [reference.recognize({id: scores})[0] for id, scores in batch.items()]
    together = Recognizer.from_grammar(CAFE, model, engine=engine, nbest=2).recognize(dict(reversed(batch.items())))
    assert together[::-1] == alone
    assert alone[0].slots == {"drink": "tea"}


def test_nbest_lists_other_meanings_in_order(recognizer):
    scores = speak(MODEL, "can i get a tea", margin=4)
    result = recognizer.recognize(scores, nbest=5)
    ranks = [alternative["score"] for alternative in result.alternatives]
    assert len({alternative["text"] for alternative in result.alternatives}) == 5
    assert ranks == sorted(ranks, reverse=True)
    assert result.alternatives[0]["slots"] == result.slots == {"drink": "tea"}
    assert recognizer.recognize(scores).alternatives == []


def test_a_bad_input_spoils_only_its_own_result(recognizer):
    good = speak(MODEL, "stop")
    nan = good.copy()
    nan[5, 3] = np.nan
    batch = [nan, good, good[:, :-1], np.exp(good), "missing.wav", np.zeros((0, 30)), good.astype(str), good]
    results = recognizer.recognize(batch)
    assert [r.status for r in results] == [
        "error",
        "accepted",
        "error",
        "error",
        "error",
        "no_speech",
        "error",
        "accepted",
    ]
    for index, cause in ((0, "NaN"), (2, "has 30 columns"), (3, "probabilities"), (4, "no such file")):
        assert cause in results[index].reason


def test_logits_tensors_and_other_precisions_give_the_same_result(recognizer):
    torch = pytest.importorskip("torch")
    scores = speak(MODEL, "um a large tea")
    forms = [scores + 7, scores.astype(np.float64), scores.astype(np.float16), torch.tensor(scores)[None]]
    assert {recognizer.recognize(form).text for form in forms} == {"GARB a large tea"}


def test_lists_change_for_one_call_only(recognizer):
    chai, tea = speak(MODEL, "a large chai"), speak(MODEL, "a large tea")
    calls = [(chai, ["Chai"]), (tea, None), (tea, []), (chai, None)] * 4
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda c: recognizer.recognize(c[0], lists=c[1] is not None and {"drink": c[1]}), calls)
    assert [result.slots.get("drink") for result in results] == ["Chai", "tea", None, None] * 4
    assert recognizer.recognize(speak(MODEL, "stop"), lists={"drink": []}).intent == "stop"


def test_a_stored_language_keeps_its_lexicon_and_settings(tmp_path):
    language = Language.from_grammar(load_grammar(CAFE), {"tea": ["chai"]})
    language.save(tmp_path)
    assert Recognizer.load(tmp_path, MODEL).recognize(speak(MODEL, "a small chai")).slots["drink"] == "tea"


@pytest.mark.parametrize(
    "options",
    [{"search_beam": 0}, {"threshold": float("nan")}, {"garbage": "no"}, {"beam": 3}, {"engine": "x"}],
)
def test_a_bad_setting_is_refused(options):
    with pytest.raises(K2garbError, match=next(iter(options))):
        Recognizer.from_grammar(CAFE, MODEL, **options)


def test_a_result_survives_json_and_lhotse(recognizer):
    lhotse = pytest.importorskip("lhotse")
    result = recognizer.recognize(speak(MODEL, "well a large tea"))
    assert Result.from_dict(result.to_dict()) == result
    supervision = lhotse.SupervisionSegment.from_dict(result.to_supervision_dict("tape", offset=10))
    assert [item.symbol for item in supervision.alignment["word"]] == ["GARB", "a", "large", "tea"]
    assert supervision.alignment["word"][0].start == supervision.start == pytest.approx(10.06)
    assert supervision.slots == result.slots


def test_lhotse_loads_a_slot_that_it_would_take_for_an_image():
    lhotse = pytest.importorskip("lhotse")
    result = Result("a", "accepted", commands=[Command("size", {"width": 2}, {}, 0, 1)])
    assert unshielded(lhotse.SupervisionSegment.from_dict(result.to_supervision_dict()).slots) == {"width": 2}


@pytest.mark.k2
def test_the_graph_decodes_in_plain_k2(recognizer):
    import k2
    import torch

    graph, scores = recognizer.graph, torch.tensor(speak(MODEL, "well a large tea"))[None]
    scores = torch.cat([scores, graph.garbage(scores, graph.tokens.blank)], dim=-1)
    dense = k2.DenseFsaVec(scores, torch.tensor([[0, 0, scores.shape[1]]], dtype=torch.int32))
    best = k2.shortest_path(k2.intersect_dense_pruned(k2.create_fsa_vec([graph.to_k2()]), dense, 30, 8, 30, 1000), True)
    assert [graph.fsa.symbols[word] for word in best.aux_labels if word > 0] == ["GARB", "a", "large", "tea"]


def test_a_locale_that_is_not_a_loaded_grammars_is_refused():
    assert Recognizer.from_grammar(load_grammar(CAFE), MODEL, locale="en-GB").parse("a tea").status == "accepted"
    with pytest.raises(K2garbError, match="language is en, and the locale is fr"):
        Recognizer.from_grammar(load_grammar(CAFE), MODEL, locale="fr")
