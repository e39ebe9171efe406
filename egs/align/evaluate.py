"""How well ``k2garb align`` copes with poor transcripts.

Usage: evaluate.py [--tune] POSTERIORS..., with manifests that have transcripts and speakers, as run.sh makes.
With --tune it tries a grid of penalties on every second speaker. Otherwise it reports on the other speakers, and
puts the table into RESULTS.md.
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from k2garb.acoustic import load_model
from k2garb.experiments.compare import Findings
from k2garb.experiments.sections import Exhibit, Table
from k2garb.inputs.listing import read_inputs
from k2garb.result import GARB, Word
from k2garb.training import Aligner

SHARE, TOLERANCE = 0.2, 0.05
Utterance = tuple[np.ndarray, list[str]]
HEADER = ["words", "times kept", "removed words under GARB", "added words flagged", "said words flagged"]


def read(manifest: str, tuning: bool) -> tuple[str, Aligner, list[Utterance]]:
    cuts = list(read_inputs([manifest]))
    labels = [cut.entry()["supervisions"][0] for cut in cuts]
    speakers = sorted({label["speaker"] for label in labels})[0 if tuning else 1 :: 2]
    model = load_model(cuts[0].entry()["custom"]["posteriors_model"])
    chosen = [(cut, label) for cut, label in zip(cuts, labels, strict=True) if label["speaker"] in speakers]
    utterances = [(cut.stored(model), label["text"].split()) for cut, label in chosen]
    return model.name, Aligner(model.tokens, model.frame_shift), utterances


def measure(aligner: Aligner, utterances: list[Utterance]) -> list[str]:
    """Align each transcript whole, with a fifth of its words removed, and with a fifth as many random words added."""
    rng, vocabulary = np.random.default_rng(0), sorted({word for _, words in utterances for word in words})
    kept, covered, caught, doubted = [], [], [], []

    def align(log_probs: np.ndarray, words: list[str]) -> tuple[list[Word], list[Word]]:
        found = aligner(log_probs, " ".join(words)).words
        return [word for word in found if word.word != GARB], [word for word in found if word.word == GARB]

    for log_probs, words in utterances:
        whole, _ = align(log_probs, words)
        words = [word.word for word in whole]
        doubted += [not word.said for word in whole]

        stays = rng.random(len(words)) >= SHARE
        partial, garbage = align(log_probs, np.array(words)[stays].tolist())
        for before, after in zip(np.array(whole)[stays], partial, strict=True):
            kept.append(after.said and max(abs(before.start - after.start), abs(before.end - after.end)) <= TOLERANCE)
        for word in np.array(whole)[~stays]:
            covered.append(any(part.start < word.end and word.start < part.end for part in garbage))

        places = np.flatnonzero(rng.random(len(words) + 1) < SHARE)
        padded, _ = align(
            log_probs, np.insert(np.array(words, object), places, rng.choice(vocabulary, len(places))).tolist()
        )
        caught += [not padded[place + count].said for count, place in enumerate(places)]
    return [f"{len(doubted):,}", *(f"{np.mean(each):.1%}" for each in (kept, covered, caught, doubted))]


def main(arguments: list[str]) -> None:
    tuning = "--tune" in arguments
    rows = []
    for manifest in (argument for argument in arguments if argument != "--tune"):
        name, default, utterances = read(manifest, tuning)
        grid = [
            replace(default, garbage_entry=entry, skip_penalty=skip) for entry, skip in product((0, 2, 4), (4, 8, 12))
        ]
        for aligner in grid if tuning else [default]:
            rows.append([name, f"{aligner.garbage_entry:g}, {aligner.skip_penalty:g}", *measure(aligner, utterances)])
    findings = Findings({"alignment": Exhibit("alignment", Table(["model", "penalties", *HEADER], rows))}, {})
    print(findings)
    if not tuning:
        findings.update(Path(__file__).parent / "RESULTS.md")


if __name__ == "__main__":
    main(sys.argv[1:])
