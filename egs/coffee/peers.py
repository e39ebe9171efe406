"""k2garb beside greedy decoding, flashlight with KenLM, and PocketSphinx. Usage: peers.py WORK

It needs the extra ``bench``.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby, product
from pathlib import Path

import numpy as np
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from orders import CTC_MODELS, GRAMMAR, HERE, conditions, interval, publish, slots, snr
from pocketsphinx import Decoder

from k2garb import AcousticModel, Recognizer, load_grammar
from k2garb.building.build import build_language
from k2garb.building.config import Config
from k2garb.experiments.sections import Exhibit, Panel, Series, Table
from k2garb.export.arpa import export_arpa
from k2garb.inputs.inputs import Input

COFFEE = load_grammar(GRAMMAR)
SHOWN = ("clean", "kitchen24", "kitchen18", "kitchen12", "kitchen9", "kitchen6", "side_talk", "offtopic")
WEIGHTS = list(product((0.5, 1.0, 2.0, 4.0), (-1.0, 2.0, 5.0)))  # flashlight's LM weight and word score.
PHONES = {"americano": "AH M EH R IH K AA N OW"}

System = Callable[[Input], dict]


def spotted(text: str) -> dict:
    """Return the longest phrase of each slot in a peer's words. Without a drink they are no order."""
    spans = sorted(COFFEE.find_values(text.split()), key=lambda span: span.start - span.end)
    found, taken = {}, set()
    for span in spans:
        if span.name not in found and taken.isdisjoint(range(span.start, span.end)):
            found[span.name] = span.value
            taken.update(range(span.start, span.end))
    return found if "coffeeDrink" in found else {}


def ours(recognizer: Recognizer, cut: Input) -> dict:
    commands = recognizer.recognize(cut).commands
    return commands[0].slots if len(commands) == 1 else {"commands": len(commands)} if commands else {}


def greedy(model: AcousticModel, cut: Input) -> dict:
    return spotted(model.tokens.text(column for column, _ in groupby(cut.stored(model).argmax(1).tolist())))


def lexicon_decoder(model: AcousticModel, arpa: Path, lm_weight: float, word_score: float) -> System:
    tokens, words = model.tokens, Dictionary()
    for word in (*COFFEE.words, "<unk>"):
        words.add_entry(word)
    lm, gap = KenLM(str(arpa), words), tokens.blank if tokens.separator is None else tokens.separator
    trie = flashlight.Trie(len(tokens), gap)
    for index, word in enumerate(COFFEE.words):
        spelling = [*tokens.spell(word)[0], *([] if tokens.separator is None else [gap])]
        trie.insert(spelling, index, lm.score(lm.start(False), index)[1])
    trie.smear(flashlight.SmearingMode.MAX)
    options = flashlight.LexiconDecoderOptions(
        100, min(100, len(tokens)), 50, lm_weight, word_score, -np.inf, 0, False, flashlight.CriterionType.CTC
    )
    decoder = flashlight.LexiconDecoder(options, trie, lm, gap, tokens.blank, words.get_index("<unk>"), [], False)

    def system(cut: Input) -> dict:
        scores = np.ascontiguousarray(cut.stored(model))
        best = decoder.decode(scores.ctypes.data, *scores.shape)[:1]
        return spotted(" ".join(words.get_entry(word) for result in best for word in result.words if word >= 0))

    return system


def pocketsphinx() -> System:
    decoder = Decoder(lm=None, loglevel="FATAL")
    for word, phones in PHONES.items():
        if decoder.lookup_word(word) is None:
            decoder.add_word(word, phones)
    decoder.add_jsgf_file("coffee", str(GRAMMAR))
    decoder.activate_search("coffee")

    def system(cut: Input) -> dict:
        decoder.start_utt()
        decoder.process_raw((cut.samples(16000) * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return spotted(decoder.hyp().hypstr if decoder.hyp() else "")

    return system


def outcomes(system: System, cuts: list[Input]) -> list[bool]:
    """Return whether each order is right, or each clip that is none is refused."""
    return [system(cut) == (slots(cut) or {}) for cut in cuts]


def main(work: Path, folder: Path) -> None:
    (arpa, *_) = export_arpa(build_language(Config((GRAMMAR,), preset="slm2", options={"order": 3})), folder)
    systems = {}
    for name in CTC_MODELS:
        recognizer, tuning = (
            Recognizer.from_grammar(GRAMMAR, CTC_MODELS[name], threads=1),
            conditions(work, name, "tune"),
        )
        decoders = (lexicon_decoder(recognizer.model, arpa, *weights) for weights in WEIGHTS)
        systems[name, "k2garb"] = partial(ours, recognizer)
        systems[name, "flashlight"] = max(decoders, key=lambda each: sum(outcomes(each, tuning["kitchen6"])))
        systems[name, "greedy"] = partial(greedy, recognizer.model)
    systems["its own", "PocketSphinx"] = pocketsphinx()

    rows, lines = [], []
    for (model, name), system in systems.items():
        data = conditions(work, model if model in CTC_MODELS else "parakeet", "report")
        system(data["clean"][0])
        start = time.process_time()
        found = {"clean": outcomes(system, data["clean"])}
        speed = sum(cut.entry()["duration"] for cut in data["clean"]) / (time.process_time() - start)
        found |= {each: outcomes(system, data[each]) for each in SHOWN[1:] if each in data}
        cells = [f"{100 * np.mean(found[each]):.1f}" if each in found else "-" for each in SHOWN]
        rows.append([model, name, *cells, f"{speed:,.0f}"])
        noisy = [each for each in found if snr(each) is not None]
        if model != "wav2vec2":
            shares = [100 * np.mean(found[each]) for each in noisy]
            intervals = [100 * np.array(interval(found[each])) for each in noisy]
            lines.append(Series(name, list(map(snr, noisy)), shares, [tuple(each) for each in intervals]))
    names = [each if snr(each) is None else f"{snr(each):g} dB" for each in SHOWN[:-1]]
    table = Table(["model", "decoder", *names, "off-topic refused", "x real time"], rows, labels=2)
    panel = Panel("Kitchen noise", "SNR, dB", "orders right, %", lines)
    publish([Exhibit("peers", table, [panel])], HERE / "../../docs/results.md")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
