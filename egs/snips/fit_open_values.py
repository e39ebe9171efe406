"""Fit the model of whether a word of an unseen value was recognised rightly, and write its weights into the package."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

import click
from baseline import tags_of
from measures import Meaning, labels_of, read_requests
from sklearn.linear_model import LogisticRegression

from k2garb import Recognizer, decoding
from k2garb.decoding.hypothesis import GreedyWord, texts
from k2garb.decoding.open_values import WEIGHTS_FILE, OpenWordFeatures
from k2garb.files import write_text
from k2garb.inputs.listing import read_inputs
from k2garb.inputs.log_probs import read
from k2garb.locales import find_locale
from k2garb.text.spoken import spoken_words


def value_words(greedy: Sequence[GreedyWord], text: str, values: Meaning) -> dict[int, bool]:
    """Say whether each greedy word that stands for a part of the values is right, by its position.

    A word that the model left out counts against the word before it.
    """
    said = spoken_words(text)
    tags, verdicts = tags_of(said, values), {}
    for edit, start, end, first, stop in SequenceMatcher(None, said, texts(greedy), autojunk=False).get_opcodes():
        if edit == "equal":
            verdicts |= {at: True for at, tag in zip(range(first, stop), tags[start:end], strict=True) if tag != "O"}
        elif set(tags[start : max(end, start + 1)]) - {"O"}:
            verdicts |= dict.fromkeys(range(first, stop) or [max(first - 1, 0)], False)
    return verdicts


@click.command()
@click.argument("lang", type=Path)
@click.argument("train", type=Path)
@click.argument("requests", type=Path)
@click.argument("cuts", type=Path, nargs=-1)
def main(lang: Path, train: Path, requests: Path, cuts: tuple[Path, ...]) -> None:
    """LANG was built from TRAIN. The CUTS have the stored posteriors of other REQUESTS."""
    recognizer, by_id = Recognizer.load(lang), {request["id"]: request for request in read_requests(requests)}
    decoder, seen = (
        recognizer.in_context().decoder(),
        {s for each in labels_of(read_requests(train)) for s in each.slots},
    )
    rows, right = [], []
    for cut in read_inputs(cuts):
        (hypothesis,), *_ = decoder.hypotheses([read(cut, recognizer.model).log_probs], recognizer.settings)
        request = by_id[cut.id]
        # Digits have several right readings.
        label = Meaning.of(None, {name: v for name, v in request["slots"].items() if not re.search(r"\d", str(v))})
        verdicts = value_words(hypothesis.greedy, request["text"], label._replace(slots=label.slots - seen))
        rows += [OpenWordFeatures.of(hypothesis.greedy, position, find_locale("en")) for position in verdicts]
        right += verdicts.values()
    model = LogisticRegression(alpha=0.1).fit(rows, right)
    values = [round(float(weight), 2) for weight in (*model.intercept_, *model.coef_[0])]
    weights = dict(zip(("bias", *OpenWordFeatures._fields), values, strict=True))
    print(f"{sum(right)} of {len(right)} words are right:", weights)
    write_text(Path(decoding.__file__).parent / WEIGHTS_FILE, json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
