"""Write all that run.sh needs and a bare GPU host cannot make."""

import shutil
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click
import numpy as np
import webencodings

from k2garb import K2garbError, Language, Tokens, load_grammar
from k2garb.acoustic import load_model
from k2garb.inputs.listing import read_inputs

GRAMMAR = Path(__file__).parents[1] / "coffee/coffee.jsgf"
MODEL = "facebook/wav2vec2-base-960h"
MOST = 1000  # Orders, at about 30 kB each.


def prepare(tokens: Tokens, matrices: Iterable[np.ndarray], out: Path) -> None:
    kept = [matrix.astype(np.float16) for matrix in islice(filter(len, matrices), MOST)]
    Language.from_grammar(load_grammar(GRAMMAR)).save(out)
    shutil.copytree(Path(webencodings.__file__).parent, out / "site/webencodings", dirs_exist_ok=True)
    np.savez(
        out / "coffee.npz",
        log_probs=np.concatenate(kept),
        lengths=[len(matrix) for matrix in kept],
        symbols=tokens.symbols,
        blank=tokens.blank,
    )


@click.command()
@click.argument("orders", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--out", type=Path, default=Path(__file__).parent / "data")
def main(orders: list[str], out: Path) -> None:
    """ORDERS are coffee orders: audio, or a manifest or .npz with wav2vec2-base-960h's posteriors."""
    try:
        model = load_model(MODEL, "cpu")
        matrices = (
            model.log_probs(item.samples(model.sampling_rate)) if (stored := item.stored(model)) is None else stored
            for item in read_inputs(orders)
        )
        prepare(model.tokens, matrices, out)
    except K2garbError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
