"""Each trial is a clip's stored posteriors, a grammar, and the commands that must come out, if any.

Real speech gives negatives for nothing: the grammar loses a word of the value that was said, or its code has
another length. For fitting, a word of the grammar is also changed to one that sounds like it.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract
from sentences import DOMAINS, read_sentences
from wordfreq import top_n_list

from k2garb import Grammar
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import read_inputs
from k2garb.locales import find_locale
from k2garb.locales.phonetics import phone_distance
from k2garb.locales.sounds import has_pronunciation, pronunciations
from k2garb.text.spoken import spoken_words

EGS = Path(__file__).parents[1]
MODELS = {
    "parakeet": "nvidia/parakeet-ctc-0.6b",
    "wav2vec2": "facebook/wav2vec2-base-960h",
    "tdt": "nvidia/parakeet-tdt-0.6b-v3",
}
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
FUNCTION_WORDS = {"the", "and", "for", "from", "with", "this", "that"}
INFLECTIONS = {"s", "es", "d", "ed", "e", "n", "ing"}
UNSAID = ["all", "not", "no", "off", "on", "up", "down", "out", "half", "ten", "two", "back", "top", "left"]
UNSAID += ["low", "next", "stop"]
ENGLISH = find_locale("en")
COMMON_WORDS, ALL_WORDS = 20_000, 100_000
SYNTHETIC = {"fit": ("fit", "dev"), "report": ("report",)}
FIT_SPEAKER = "george"  # Of the spoken digits. The margins for short audio were chosen on him too.

Meaning = list[tuple[str | None, dict]]


@dataclass(frozen=True)
class Trial:
    """:param grammar: its text.

    :param domain: what is held out together in cross-validation.
    :param said: the text, where it is known.
    """

    set: str
    kind: str
    domain: str
    grammar: str
    cut: Input
    meaning: Meaning
    said: str | None = None

    def is_meant(self, meaning: Meaning) -> bool:
        """A model that writes digits cannot show whether "oh" or "zero" was said, so they are one value."""
        return comparable(meaning) == comparable(self.meaning)


def comparable(meaning: Meaning) -> Meaning:
    return [(intent, {k: re.sub(r"\boh\b", "zero", str(v)) for k, v in slots.items()}) for intent, slots in meaning]


@cache
def grammar_of(text: str) -> Grammar:
    return Grammar.from_text(text, "grammar.jsgf" if text.startswith("#JSGF") else "grammar.yaml")


def meaning_of(sentence: str | None, grammar: str) -> Meaning:
    match = sentence and grammar_of(grammar).match_text(sentence.rstrip(".!?").replace(",", ""))
    return [(match.intent, match.slots)] if match else []


def labels(cut: Input) -> dict:
    supervision = cut.entry()["supervisions"][0]
    return {"text": supervision.get("text"), **supervision["custom"]}


def stored(folder: Path, part: str | None = None) -> list[Input]:
    manifest = folder / "cuts.jsonl.gz"
    cuts = list(read_inputs([manifest])) if manifest.exists() else []
    return [cut for cut in cuts if part is None or labels(cut)["part"] == {"fit": "tune"}.get(part, part)]


def without_a_value(trial: Trial, slots: list[str], set: str, kind: str) -> Iterator[Trial]:
    """Yield the trial with one word of one of these slots' values taken out of the grammar, if it is written there."""
    head, _, rules = trial.grammar.partition("public")
    values = [value.lower() for name in slots if isinstance(value := trial.meaning[0][1][name], str)]
    patterns = [written(word) for value in values for word in value.split() if len(word) > 2]
    if patterns := [pattern for pattern in patterns if pattern.search(rules)]:
        pattern = patterns[zlib.crc32(trial.cut.id.encode()) % len(patterns)]
        grammar = f"{head}public{pattern.sub('<VOID>', rules)}"
        if not meaning_of(trial.said, grammar):
            yield replace(trial, set=set, kind=kind, grammar=grammar, meaning=[])


def with_another_word(trial: Trial, set: str, others: Callable[[str], Sequence[str]]) -> Iterator[Trial]:
    """Yield the trial with one of the words that were said changed, in the grammar, to one of its ``others``."""
    head, _, rules = trial.grammar.partition("public")
    said = spoken_words(trial.said or " ".join(trial.meaning[0][1].values()), "en")
    patterns = {word: written(word) for word in said if len(word) > 2 and word not in FUNCTION_WORDS}
    if choices := [word for word, pattern in patterns.items() if pattern.search(rules) and others(word)]:
        seed = zlib.crc32(f"{trial.cut.id} {set}".encode())
        word = choices[seed % len(choices)]
        grammar = f"{head}public{patterns[word].sub(others(word)[seed // 7 % len(others(word))], rules)}"
        if not meaning_of(trial.said, grammar):
            yield replace(trial, set=set, kind=set, grammar=grammar, meaning=[])


def with_changed_words(trial: Trial) -> Iterator[Trial]:
    yield from with_another_word(trial, "near word", near_words)
    yield from with_another_word(trial, "part of a word", parts_of)


@cache
def vocabulary(size: int) -> dict[str, str]:
    """Return a pronunciation of each word that the dictionary has, of so many of the commonest."""
    words = (word for word in top_n_list("en", size) if word.isalpha() and len(word) > 2)
    return {word: pronunciations([word], ENGLISH)[0] for word in words if has_pronunciation(word, ENGLISH)}


@cache
def near_words(word: str) -> list[str]:
    """Return words, rare ones too, that are one or two phones away. Inflections are left out."""
    phones = pronunciations([word], ENGLISH)[0]
    found = extract(phones, vocabulary(ALL_WORDS), scorer=Levenshtein.distance, score_cutoff=2, limit=30)
    others = [other for *_, other in found if not other.startswith(word[:-1]) and not word.startswith(other)]
    return [other for other in others if 0.5 < phones_apart(word, other) <= 2]


@cache
def parts_of(word: str) -> list[str]:
    """Return the common words that this one begins or ends with, and that are over half of it."""
    cuts = range(len(word) // 2 + 1, len(word))
    parts = [word[-length:] for length in cuts] + [word[:length] for length in cuts if word[length:] not in INFLECTIONS]
    return [part for part in parts if part in vocabulary(COMMON_WORDS) and phones_apart(word, part) >= 1]


def phones_apart(word: str, other: str) -> float:
    return phone_distance(*(pronunciations([each], ENGLISH) for each in (word, other)))


def written(word: str) -> re.Pattern:
    """Match a word where a JSGF grammar has it as a word, and not as the name of a rule or slot."""
    return re.compile(rf"(?<![<{{\w'.]){word}(?![>}}\w'])", re.IGNORECASE)


def synthetic(folder: Path, part: str) -> Iterator[Trial]:
    sentences = {sentence.id: sentence for sentence in read_sentences(part)}
    grammars = {path.stem: path.read_text() for path in (DOMAINS / part).glob("*.jsgf")}
    for cut in stored(folder / part):
        _, domain, kind, said, meant = sentences[labels(cut)["sentence"]]
        trial = Trial("contrast", kind, domain, grammars[domain], cut, meaning_of(meant, grammars[domain]), said)
        yield trial
        if part == "report" or kind in ("harmless", "repair") or "..." in said:
            continue
        if kind == "plain":
            yield from without_a_value(trial, list(trial.meaning[0][1]), "contrast, value removed", "value removed")
        else:
            grammar = f"#JSGF V1.0; grammar own; public <own> = {' '.join(spoken_words(said, 'en'))};"
            yield (trial := replace(trial, set="own sentence", kind="plain", grammar=grammar, meaning=[("own", {})]))
            yield from with_another_word(trial, "extra word", lambda word: ["<NULL>"])
            yield from with_another_word(trial, "missing word", lambda word: [f"{unsaid} {word}" for unsaid in UNSAID])
        yield from with_changed_words(trial)


def coffee(folder: Path, part: str) -> Iterator[Trial]:
    grammar = (EGS / "coffee/coffee.jsgf").read_text()
    for condition in ("clean", "kitchen6", "side_talk"):
        for cut in stored(folder / condition, part):
            slots = labels(cut)["slots"]
            trial = Trial(f"coffee, {condition}", "plain", "coffee", grammar, cut, [("orderDrink", slots)])
            yield trial
            if condition == "clean" or (part == "fit" and condition == "kitchen6"):
                set = "real negatives" if condition == "clean" else "noisy negatives"
                yield from without_a_value(trial, ["coffeeDrink"], set, "required value removed")
                optional = [name for name in slots if name != "coffeeDrink"]
                yield from without_a_value(trial, optional, set, "optional value removed")
            if part == "fit" and condition != "side_talk":
                yield from with_changed_words(trial)


def an4(folder: Path, part: str) -> Iterator[Trial]:
    census = (EGS / "an4/census.jsgf").read_text()
    for cut in stored(folder / "an4", part):
        text = labels(cut)["text"]
        yield Trial("AN4", "plain", "AN4", census, cut, meaning_of(text, census), text)
        if len(words := text.split()) > 2 and {*words} <= {*DIGITS, "oh"}:
            for length in (len(words) - 1, len(words), len(words) + 1):
                code = f"#JSGF V1.0; grammar code; public <code> = <builtin.digits.{length}..{length}> {{code}};"
                set, kind = ("AN4 codes", "plain") if length == len(words) else ("real negatives", "wrong length")
                yield Trial(set, kind, "AN4", code, cut, meaning_of(text, code), text)


def one_word(folder: Path, part: str) -> Iterator[Trial]:
    grammar = (EGS / "coffee/one_word.jsgf").read_text()
    for name, domain in (("offtopic", "off-topic"), ("an4", "AN4"), ("clean", "coffee")):
        for cut in stored(folder / name, part):
            meaning = meaning_of(labels(cut)["text"], grammar)
            yield Trial("one word", "plain" if meaning else "noise and talk", domain, grammar, cut, meaning)


def digits(folder: Path, part: str) -> Iterator[Trial]:
    grammar = f"#JSGF V1.0; grammar digits; public <digit> = ({' | '.join(DIGITS)}) {{digit}};"
    for cut in stored(folder / "digits"):
        digit, speaker, _ = cut.id.split("_")
        if (speaker == FIT_SPEAKER) == (part == "fit"):
            word = DIGITS[int(digit)]
            trial = Trial("digits", "plain", "digits", grammar, cut, meaning_of(word, grammar), word)
            yield trial
            yield from without_a_value(trial, ["digit"], "real negatives", "digit removed")


def trials(work: Path, coffee_work: Path, model: str, part: str) -> list[Trial]:
    """Return the trials of the part ``fit`` or ``report`` for which a model's posteriors are stored."""
    own, real = work / "exp" / model, coffee_work / "exp" / model
    spoken = [trial for domains in SYNTHETIC[part] for trial in synthetic(own, domains)]
    return [*spoken, *coffee(real, part), *an4(real, part), *one_word(real, part), *digits(own, part)]
