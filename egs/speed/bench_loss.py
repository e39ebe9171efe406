"""The graph loss and its gradient beside ``k2.intersect_dense``, on the CPU. It needs k2."""

import string
import time
from pathlib import Path
from types import SimpleNamespace

import k2
import torch
from timing import best_cpu_times, print_section

from k2garb.fsa import sample
from k2garb.grammar import load_grammar
from k2garb.tokens.tokens import Tokens
from k2garb.training import GraphLoss

GRAMMAR = load_grammar(Path(__file__).resolve().parents[1] / "coffee/coffee.jsgf")
BATCH, SECONDS, REPEATS = 16, 8, 20
OUTPUT_BEAM = 10.0  # icefall's.


def models() -> dict[str, tuple[Tokens, int]]:
    """Return the tokens and the frames a second of a character model, and of one with a token for each word."""
    pieces = [f"▁{word}" for word in GRAMMAR.words]
    pieces += [f"<unused{number}>" for number in range(499 - len(pieces))]
    return {
        "29 characters": (Tokens(["<blk>", "|", "'", *string.ascii_lowercase], 0), 50),
        "500 pieces": (Tokens(["<blk>", *pieces], 0), 25),
    }


def batches() -> dict[str, list[SimpleNamespace]]:
    sentences = sample(GRAMMAR.to_fsa(), BATCH)
    meanings = [{"intent": match.intent, "slots": match.slots} for match in map(GRAMMAR.match, sentences)]
    labels = {
        "transcripts": [(" ".join(words), None) for words in sentences],
        "transcripts with GARB": [(" ".join([*words[:2], "GARB", *words[4:]]), None) for words in sentences],
        "intents and slots": [(None, meaning) for meaning in meanings],
    }
    return {
        name: [SimpleNamespace(id=str(id), text=text, custom=custom) for id, (text, custom) in enumerate(rows)]
        for name, rows in labels.items()
    }


def row(tokens: Tokens, rate: int, batch: list[SimpleNamespace]) -> list[str]:
    criterion, lengths = GraphLoss(tokens, GRAMMAR), [SECONDS * rate] * BATCH
    log_probs = (3 * torch.randn(BATCH, lengths[0], len(tokens))).log_softmax(2).requires_grad_()
    start = time.process_time()
    compiled = list(map(criterion.graph, batch))
    compiling = time.process_time() - start
    graphs, reads_garbage = criterion.to_k2(batch), any(graph.garbage for graph in compiled)
    segments = torch.tensor([[index, 0, length] for index, length in enumerate(lengths)], dtype=torch.int32)

    def ours() -> None:
        torch.autograd.grad(criterion(log_probs, lengths, batch).total, log_probs)

    def theirs() -> None:
        scores = criterion.with_garbage(log_probs, lengths) if reads_garbage else log_probs
        lattices = k2.intersect_dense(graphs, k2.DenseFsaVec(scores, segments), OUTPUT_BEAM)
        torch.autograd.grad(lattices.get_tot_scores(log_semiring=True, use_double_scores=True).sum(), log_probs)

    times = best_cpu_times({"ours": ours, "k2": theirs}, REPEATS)
    milliseconds = (f"{1000 * seconds:.0f}" for seconds in (compiling, *times.values()))
    return [*milliseconds, f"{times['k2'] / times['ours']:.1f}x"]


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print_section(
        "The graph loss",
        f"The loss and its gradient for {BATCH} sentences of the coffee grammar, each over {SECONDS} s of random "
        "log-probs, on one thread and the same graphs, which are compiled before the clock starts. k2garb's sums are "
        f"exact, and k2 prunes with icefall's output beam of {OUTPUT_BEAM:g}. Times are CPU time, best of {REPEATS}.",
        ["tokens", "supervisions", "compiling, ms", "k2garb, ms", "k2, ms", "speed-up"],
        [[name, kind, *row(*model, batch)] for name, model in models().items() for kind, batch in batches().items()],
    )


if __name__ == "__main__":
    main()
