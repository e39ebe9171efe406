"""Phone models: spelling with a lexicon, and reading phones back as words."""

import numpy as np
import pytest

from k2garb import AcousticModel, K2garbError, Recognizer, Tokens
from k2garb.tokens.lexicon import read_lexicon
from tests.acoustic.tiny import GRAMMAR
from tests.builders import log_softmax

LEXICON = """\
!SIL SIL
<UNK> SPN
A AH0
A EY1
CAN K AE1 N
CHOCOLATE CH AO1 K L AH0 T
COFFEE K AA1 F IY0
COFFEE K AO1 F IY0
ERASE IH0 R EY1 S
EYE AY1
GET G EH1 T
HAVE HH AE1 V
HOT HH AA1 T
I AY1
KNOW N OW1
LARGE L AA1 R JH
LATTE L AA1 T EY2
LIKE L AY1 K
MEDIUM M IY1 D IY0 AH0 M
MILK M IH1 L K
OUT AW1 T
PLEASE P L IY1 Z
SMALL S M AO1 L
STOP S T AA1 P
SUGAR SH UH1 G ER0
TEA T IY1
TEE T IY1
THIS DH IH1 S
TRAIN T R EY1 N
WINDOW W IH1 N D OW0
WITH W IH1 TH
WOOD W UH1 D
WOULD W UH1 D
"""
PHONES = sorted({phone for line in LEXICON.splitlines() for phone in line.split()[1:]})


def phone_model(folder, lexicon=LEXICON, phones=PHONES):
    (folder / "tokens.txt").write_text("".join(f"{s} {i}\n" for i, s in enumerate(["<eps>", *phones, "#0", "#1"])))
    if lexicon:
        (folder / "lexicon.txt").write_text(lexicon)
    return AcousticModel(Tokens.from_file(folder / "tokens.txt"), 0.04)


def say(model, text):
    """Return the log-probs of words, and of phones in capitals."""
    tokens = model.tokens
    spelt = [tokens.literal([word]) if word.isupper() else tokens.spell(word)[-1] for word in text.split()]
    columns = [0, *(column for spelling in spelt for phone in spelling for column in (phone, 0))]
    return log_softmax(12 * np.eye(len(tokens), dtype=np.float32)[columns])


@pytest.fixture(scope="module")
def recognizer(tmp_path_factory):
    return Recognizer.from_grammar(GRAMMAR, phone_model(tmp_path_factory.mktemp("phones")))


def test_a_command_with_silence_and_a_second_pronunciation(recognizer):
    result = recognizer.recognize(say(recognizer.model, "SIL i would like SIL a large coffee SPN"))
    assert (result.status, result.text) == ("accepted", "i would like a large coffee")
    assert result.slots == {"size": "large", "drink": "coffee"}
    assert result.confidence > 0.9


def test_garbage_is_read_as_words(recognizer):
    result = recognizer.recognize(say(recognizer.model, "window train Z JH" + " SIL" * 15 + " can i get a small tea"))
    assert (result.status, result.text) == ("accepted", "GARB can i get a small tea")
    assert result.transcript == "window train zjh can i get a small tea"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("D OW1 N T erase this", 'negation: "don\'t"'),
        ("can i get a coffee with out sugar", "negation: 'without'"),
        ("a large latte small", "extra words: 'small'"),
        ("window train stop out wood window", "no command"),
        ("window train", "no command"),
    ],
)
def test_words_read_from_phones_stop_a_command(recognizer, text, reason):
    result = recognizer.recognize(say(recognizer.model, text))
    assert result.status == "rejected"
    assert result.reason.startswith(reason)


def test_a_homophone_of_no_is_a_self_correction(recognizer):
    result = recognizer.recognize(say(recognizer.model, "a large know small latte"))
    assert (result.transcript, result.slots["size"]) == ("a large no small latte", "small")


def test_silence_is_no_speech(recognizer):
    assert recognizer.recognize(say(recognizer.model, "SIL SPN SIL")).status == "no_speech"


def test_missing_words_are_listed_and_a_lexicon_gives_them(tmp_path):
    model = phone_model(tmp_path, LEXICON.replace("LATTE", "LOTTE").replace("TEA ", "TI "))
    with pytest.raises(K2garbError, match=r"no pronunciation.*latte \(.*cafe.jsgf:9"):
        Recognizer.from_grammar(GRAMMAR, model)
    recognizer = Recognizer.from_grammar(GRAMMAR, model, lexicon={"latte": ["l aa1 t ey2"], "tea": ["tee"]})
    results = recognizer.recognize([say(model, "a lotte"), say(model, "a small tee")])
    assert [result.slots["drink"] for result in results] == ["latte", "tea"]


def test_phones_are_never_taken_for_letters(tmp_path):
    model = phone_model(tmp_path, None, ["AA", "B", "IH", "T", "UW", "Y"])
    assert model.tokens.spell("by") == []
    assert model.tokens.readings("B IH1 T") == [(2, 3, 4)]


def test_a_lexicon_of_other_phones_is_refused(tmp_path):
    with pytest.raises(K2garbError, match=r"lexicon\.txt: The phone 'ZH' is not among"):
        phone_model(tmp_path, LEXICON + "BEIGE P EY1 ZH\n")


def test_the_lexicon_tells_other_phones_from_characters(tmp_path):
    assert phone_model(tmp_path, "你好 n i3 h ao3\n好 h ao3\n", ["ao3", "h", "i3", "n"]).tokens.spell("好") == [(2, 1)]
    assert phone_model(tmp_path, "你好 你 好\n好 好\n", ["你", "好"]).tokens.spell("好你") == [(2, 1)]


def test_the_formats_of_cmudict_and_kaldi(tmp_path):
    lines = [";;; a, b", "A  AH0", "A(2)  EY1 # stressed", "tea 0.5 T IY1", "tee T IY1 #2", "latte,lah tay"]
    (tmp_path / "lexicon").write_text("\r\n".join(lines), "utf-8-sig")
    expected = {"a": ["AH0", "EY1"], "tea": ["T IY1"], "tee": ["T IY1"], "latte": ["lah tay"]}
    assert read_lexicon(tmp_path / "lexicon") == expected
