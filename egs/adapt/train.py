"""Store the convolutional encoder's output for the training cuts, and train on it."""

import logging
import time
from pathlib import Path

import click
from lhotse import CutSet
from lhotse.utils import fastcopy
from safetensors.torch import load_file, save_file

from k2garb.training import Example, FineTuner, GraphLoss

GRAMMAR = Path(__file__).parent / "../coffee/coffee.jsgf"


@click.command()
@click.argument("task", type=click.Choice(["encode", "labels", "greedy"]))
@click.argument("work", type=Path)
@click.option("--model", required=True)
def main(task: str, work: Path, model: str) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("k2garb").setLevel(logging.INFO)
    tuner, cuts = FineTuner(model), CutSet.from_file(work / "data/train/cuts.jsonl.gz")
    stored = work / "data/train/features.safetensors"
    if task == "encode":
        save_file({each.supervision.id: each.features.contiguous() for each in tuner.encode(cuts)}, stored)
    else:
        features, supervisions = load_file(stored), [cut.supervisions[0] for cut in cuts]
        if task == "greedy":  # A supervision with text stands for that alone.
            supervisions = [fastcopy(each, text=each.greedy) for each in supervisions]
        examples = [Example(each, features[each.id]) for each in supervisions]
        skipped = tuner.train(examples, GraphLoss(tuner.tokens, GRAMMAR))
        tuner.save(work / "exp" / task / "model")
        print(f"Trained on {len(examples) - len(skipped)} of {len(examples)} cuts.")
    print(f"It took {time.process_time() / 60:.1f} minutes of CPU time.")


if __name__ == "__main__":
    main()
