"""Choose decoding weights on the training speakers, and write them as a configuration for ``k2garb build``.

Each third of the speakers is decoded with a language built from the other two thirds' transcripts.
"""

import json
from functools import cache
from pathlib import Path

import click

from k2garb import Language, Recognizer
from k2garb.acoustic import load_model
from k2garb.building.config import NGRAM_SETTINGS
from k2garb.corpus.listing import read_inputs
from k2garb.files import write_text
from k2garb.lm.material import Material
from k2garb.lm.options import Options
from k2garb.lm.sentences import Sentences
from k2garb.lm.train import train
from k2garb.scoring import score
from k2garb.settings import Settings

FOLDS = 3
BEAM = 15.0  # Enough for turns with no side talk, and several times faster than the default.
CANDIDATES = {
    "separator_penalty": (4.0, 8.0, 12.0),
    "lm_scale": (0.5, 0.7, 1.0),
    "word_bonus": (0.5, 1.5, 2.5, 3.5),
    "blank_penalty": (0.0, 1.0, 2.0),
    "sound_alike_penalty": (0.0, 1.0, 3.0),
}


@click.command()
@click.argument("cuts", type=Path)
@click.argument("config", type=Path)
@click.option("--model", "name", required=True)
def main(cuts: Path, config: Path, name: str) -> None:
    model, inputs = load_model(name, "cpu"), list(read_inputs([cuts]))
    said = {cut.id: cut.entry()["supervisions"][0] for cut in inputs}
    speakers = sorted({each["speaker"] for each in said.values()})
    folds = []
    for fold in range(FOLDS):
        held = {cut.id: cut.stored(model) for cut in inputs if said[cut.id]["speaker"] in speakers[fold::FOLDS]}
        text = Sentences.of(each["text"] for id, each in said.items() if id not in held)
        folds.append((Language.from_model(train(Material(text), Options()).model), held))

    @cache
    def wer(**weights: float) -> float:
        settings = {**NGRAM_SETTINGS, **weights, "search_beam": BEAM}
        results = [r for lang, held in folds for r in Recognizer(lang, model, **settings).recognize(held)]
        return score({id: each["text"] for id, each in said.items()}, results)["nist"]["wer"]

    defaults = Settings().updated(NGRAM_SETTINGS)
    before, best = None, {name: getattr(defaults, name) for name in CANDIDATES}
    print(f"cross-validated WER {wer(**best):.2%} with {best}")
    while best != before:
        before = best
        for name, values in CANDIDATES.items():
            best = min([best, *({**best, name: value} for value in values)], key=lambda each: wer(**each))
    print(f"cross-validated WER {wer(**best):.2%} with {best}")
    write_text(config, json.dumps(best) + "\n")


if __name__ == "__main__":
    main()
