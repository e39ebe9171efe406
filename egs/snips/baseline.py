"""The usual baseline: logistic regression for the intent, and a CRF for each intent's slots.

It reads the same spoken, lower-case words as k2garb. Needs ``pip install python-crfsuite scikit-learn``.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pycrfsuite
from measures import Meaning, accuracy, labels_of, read_requests, show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from k2garb.text.spoken import spoken_words


def features(words: list[str]) -> list[list[str]]:
    padded = ["<", "<", *words, ">", ">"]
    return [
        [
            "bias",
            *(f"{offset} {each}" for offset, each in enumerate(padded[i : i + 5], -2)),
            f"before {padded[i + 1]} {word}",
            f"after {word} {padded[i + 3]}",
            f"prefix {word[:3]}",
            f"suffix {word[-3:]}",
        ]
        for i, word in enumerate(words)
    ]


def tags_of(words: list[str], label: Meaning) -> list[str]:
    tags = ["O"] * len(words)
    for name, text in sorted(label.slots, key=lambda slot: (-len(slot[1]), slot)):
        value = text.split()
        for start in range(len(words) if value else 0):
            end = start + len(value)
            if words[start:end] == value and set(tags[start:end]) == {"O"}:
                tags[start:end] = [f"B-{name}", *[f"I-{name}"] * (len(value) - 1)]
                break
    return tags


def slots_of(words: list[str], tags: list[str]) -> frozenset[tuple[str, str]]:
    slots: list[tuple[str, str]] = []
    for word, tag, before in zip(words, tags, ["O", *tags], strict=False):
        if tag.startswith("I-") and tag[2:] == before[2:]:
            slots[-1] = tag[2:], f"{slots[-1][1]} {word}"
        elif tag != "O":
            slots.append((tag[2:], word))
    return frozenset(slots)


@click.command()
@click.argument("train", type=Path)
@click.argument("test", type=Path)
def main(train: Path, test: Path) -> None:
    known, unseen = read_requests(train), read_requests(test)
    sentences, tests = ([spoken_words(request["text"]) for request in part] for part in (known, unseen))
    labels = labels_of(known)
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", sublinear_tf=True)
    classifier = make_pipeline(words, LogisticRegression(alpha=1 / 30, max_iter=300))
    classifier.fit(list(map(" ".join, sentences)), [label.intent for label in labels])
    intents, guesses = classifier.predict(list(map(" ".join, tests))), {}
    for intent in set(intents):
        trainer, tagger = (
            pycrfsuite.Trainer(params={"c1": 0.02, "c2": 0.02, "max_iterations": 80}, verbose=False),
            pycrfsuite.Tagger(),
        )
        for sentence, label in zip(sentences, labels, strict=True):
            if label.intent == intent:
                trainer.append(features(sentence), tags_of(sentence, label))
        with TemporaryDirectory() as folder:
            trainer.train(f"{folder}/model")
            with tagger.open(f"{folder}/model"):
                for number in (n for n, each in enumerate(intents) if each == intent):
                    guesses[number] = Meaning(intent, slots_of(tests[number], tagger.tag(features(tests[number]))))
    show(f"baseline on {train.stem}", accuracy(labels_of(unseen), [guesses[n] for n in range(len(tests))]))


if __name__ == "__main__":
    main()
