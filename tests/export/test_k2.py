"""The icefall lang directory, decoded by the real k2 with the calls that icefall makes."""

import numpy as np
import pytest
import torch

from k2garb import AcousticModel, GarbageModel, Grammar, K2garbError, Recognizer, Tokens
from k2garb.export import GarbageColumns, export_k2
from k2garb.fsa.k2 import from_k2_dict
from k2garb.search import Frames
from tests.builders import sentence_costs, speak
from tests.export.cases import MODELS, best, recognizer, table, utterances


def load(path):
    import k2

    return k2.Fsa.from_dict(torch.load(path))


def get_lattice(folder, model, batch):
    import k2

    padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, batch)), batch_first=True)
    segments = torch.tensor([[row, 0, len(each)] for row, each in enumerate(batch)], dtype=torch.int32)
    dense = k2.DenseFsaVec(GarbageColumns(folder, model)(padded), segments)
    return k2.intersect_dense_pruned(load(folder / "HLG.pt"), dense, 1000, 8, 30, 10000)


def texts(lattice, symbols):
    import k2

    paths = k2.shortest_path(lattice, use_double_scores=True)
    return [[symbols[id] for id in paths[row].aux_labels.tolist() if id > 0] for row in range(paths.shape[0])]


@pytest.mark.k2
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("kind", "garbage"), [("grammar", "best"), ("grammar", "star"), ("ngram", "best")])
def test_k2_finds_the_same_words_and_costs(tmp_path, model, kind, garbage):
    import k2

    ours = recognizer(model, kind, garbage_model=garbage, blank_penalty=0.5)
    export_k2(ours, tmp_path)
    batch = utterances(ours.model)
    lattice = get_lattice(tmp_path, ours.model, batch)
    words, costs = zip(*(best(ours, each) for each in batch), strict=True)
    assert texts(lattice, k2.SymbolTable.from_file(tmp_path / "words.txt")) == list(words)
    np.testing.assert_allclose(-lattice.get_tot_scores(True, False), costs, rtol=1e-4)


@pytest.mark.k2
def test_l_and_g_compose_into_a_graph_of_the_language(tmp_path):
    import k2

    ours = recognizer("blank last")
    export_k2(ours, tmp_path)
    words, tokens = table(tmp_path / "words.txt"), table(tmp_path / "tokens.txt")
    grammar = k2.Fsa.from_openfst((tmp_path / "G.fst.txt").read_text(), acceptor=False)
    assert k2.is_rand_equivalent(k2.arc_sort(load(tmp_path / "G.pt")), k2.arc_sort(grammar), False, npath=20)
    lexicon = k2.arc_sort(load(tmp_path / "L.pt"))
    assert torch.equal(k2.arc_sort(lexicon.invert()).labels, load(tmp_path / "Linv.pt").labels)
    lg = k2.connect(k2.compose(lexicon, k2.arc_sort(grammar)))
    hlg = k2.arc_sort(k2.connect(k2.compose(k2.arc_sort(k2.ctc_topo(len(tokens) - 1)), k2.arc_sort(lg))))
    torch.save(hlg.as_dict(), tmp_path / "HLG.pt")
    lattice = get_lattice(tmp_path, ours.model, [speak(ours.model, "a large latte")])
    assert texts(lattice, words) == [["a", "large", "latte"]]


@pytest.mark.k2
def test_what_rescoring_reads(tmp_path):
    import k2

    ours = recognizer("blank last", garbage_penalty=3.0, blank_penalty=0.5)
    export_k2(ours, tmp_path)
    path = k2.shortest_path(get_lattice(tmp_path, ours.model, [speak(ours.model, "a all latte the the", 20)]), True)
    tokens = table(tmp_path / "tokens.txt")
    assert "".join(tokens[id] for id in path.tokens.tolist() if id > 0) == "▁a▁all▁latte"
    penalties = 3.0 * (path.labels == len(tokens) - 1).sum() + 0.5 * (path.labels == 0).sum()
    assert float((path.scores - path.lm_scores).sum()) == pytest.approx(-float(penalties), abs=0.01)


@pytest.mark.k2
@pytest.mark.parametrize("model", MODELS)
def test_the_engine_hands_back_lattices(model):
    ours = recognizer(model, engine="k2", search_beam=100.0)
    batch = utterances(ours.model)
    lattices = ours.lattices([*batch, batch[0][:0]])
    assert texts(lattices, ours.graph.fsa.symbols) == [*(best(ours, each)[0] for each in batch), []]
    assert ours.lattices(batch[0], output_beam=30).num_arcs > ours.lattices(batch[0], output_beam=1).num_arcs
    with pytest.raises(K2garbError, match="columns"):
        ours.lattices([batch[0][:, 1:]])


@pytest.mark.k2
def test_a_lattice_is_empty_only_if_no_path_fits():
    ours = recognizer(engine="k2", garbage=False, search_beam=1.0)
    batch = [speak(ours.model, text) for text in ("a large", "a tea", "")]
    first, *rest = texts(ours.lattices(batch), ours.graph.fsa.symbols)
    assert first[0] == "a"
    assert rest == [["a", "tea"], []]


@pytest.mark.k2
def test_lattices_keep_gradients_and_carry_lm_scores():
    import k2

    ours = recognizer(engine="k2", garbage_penalty=3.0, blank_penalty=0.5)
    log_probs = torch.tensor(utterances(ours.model)[2], requires_grad=True)
    lattices = ours.lattices([log_probs, log_probs.detach()[:9]])
    lattices.get_tot_scores(True, True).sum().backward()
    np.testing.assert_allclose(log_probs.grad.sum(1), 1, atol=1e-3)

    path = k2.shortest_path(lattices, True)[0]
    scores = Frames.of([log_probs], ours.model.tokens.blank, ours.graph.garbage).scores
    labels = path.labels[:-1].long()
    penalties = 3.0 * (labels == scores.shape[1] - 1).sum() + 0.5 * (labels == 0).sum()
    acoustic = scores[torch.arange(len(labels)), labels].sum() - penalties
    assert float((path.scores - path.lm_scores).sum()) == pytest.approx(float(acoustic), abs=0.01)
    assert path.lm_scores.sum() < 0


@pytest.mark.k2
def test_lattices_take_lists():
    grammar = Grammar.from_text("#JSGF V1.0; grammar g; public <call> = call <name>; <name> = ann;")
    ours, lists = Recognizer.from_grammar(grammar, MODELS["blank first"](), engine="k2"), {"name": ["robert"]}
    lattices = ours.lattices([speak(ours.model, "call robert")], lists=lists)
    assert texts(lattices, ours.graph_for(lists=lists).fsa.symbols) == [["call", "robert"]]


def test_only_the_k2_engine_has_lattices():
    with pytest.raises(K2garbError, match='engine="k2"'):
        recognizer().lattices([])


@pytest.mark.parametrize("model", MODELS)
def test_the_directory_without_k2(tmp_path, model):
    ours = recognizer(model)
    export_k2(ours, tmp_path, uppercase=True)
    words, tokens = table(tmp_path / "words.txt"), table(tmp_path / "tokens.txt")
    assert (words[:2], words[-4:]) == (["<eps>", "A"], ["GARB", "#0", "<s>", "</s>"])
    assert (tokens[0], tokens[len(ours.model.tokens) :]) == ("<pad>", ["#0"])
    for word, *spelling in map(str.split, (tmp_path / "lexicon.txt").read_text("utf-8").splitlines()[:-1]):
        assert "".join(spelling).lstrip("▁").upper() == word

    log_probs = speak(ours.model, "a tea")
    hlg = from_k2_dict(torch.load(tmp_path / "HLG.pt", weights_only=True))
    costs = sentence_costs(hlg, GarbageColumns(tmp_path, ours.model)(log_probs[None, 2:9])[0])
    expected, cost = best(ours, log_probs[2:9])
    assert costs[tuple(words.index(word.upper()) for word in expected)] == pytest.approx(cost, abs=1e-3)
    assert min(costs.values()) == pytest.approx(cost, abs=1e-3)


def test_odd_tokens_get_names_that_a_table_can_hold(tmp_path):
    symbols = [*"abcdefghijklmnopqrstuvwxyz", " ", "<unused>", "<pad>", "<unused>"]
    export_k2(Recognizer(recognizer().language, AcousticModel(Tokens(symbols, 28), 0.02)), tmp_path)
    tokens = table(tmp_path / "tokens.txt")
    assert (tokens[:2], tokens[27]) == (["<pad>", "a"], "<space>")


def test_a_model_with_other_tokens_is_refused(tmp_path):
    ours = recognizer()
    export_k2(ours, tmp_path / "lang")
    symbols = list(ours.model.tokens.symbols)
    (tmp_path / "tokens.txt").write_text("\n".join([*symbols, "#0"]))
    add_garbage = GarbageColumns(tmp_path / "lang", tmp_path / "tokens.txt")
    with pytest.raises(K2garbError, match=r"not \(batch, frames, 30\)"):
        add_garbage(torch.zeros(1, 5, 31))
    symbols[3:5] = "BA"
    with pytest.raises(K2garbError, match="Column 3 is 'A' in the graph's tokens, and 'B'"):
        GarbageColumns(tmp_path / "lang", Tokens(symbols, 0))
    with pytest.raises(K2garbError, match="no k2 export"):
        GarbageColumns(tmp_path, ours.model)


class Level(GarbageModel):
    def __call__(self, log_probs, blank):
        return log_probs[..., :1] * 0 + log_probs.mean()


def test_a_garbage_model_of_ones_own_never_reads_padding(tmp_path):
    ours = recognizer(garbage_model=Level())
    export_k2(ours, tmp_path)
    with pytest.raises(K2garbError, match="Level"):
        GarbageColumns(tmp_path, ours.model)
    add_garbage, batch = GarbageColumns(tmp_path, ours.model, Level()), torch.rand(2, 6, 30)
    with pytest.raises(K2garbError, match="lengths"):
        add_garbage(batch)
    assert torch.allclose(add_garbage(batch, [6, 4])[1, :4], add_garbage(batch[1:, :4])[0])
