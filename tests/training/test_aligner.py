import numpy as np
import pytest

from k2garb import K2garbError
from k2garb.training import Aligner, aligner
from tests.builders import character_model, speak, subword_model

SAID = "please bring three yellow boxes from behind our garden"


@pytest.fixture(params=[character_model, subword_model])
def model(request):
    return request.param()


def align(model, said, text):
    return Aligner(model.tokens, model.frame_shift)(speak(model, said, 16), text)


def times(result):
    return {word.word: (word.start, word.end) for word in result.words if word.said and word.word != "GARB"}


def made_up(count, seed):
    rng = np.random.default_rng(seed)
    syllables = [consonant + vowel for consonant in "cjkpqvz" for vowel in "aiou"]
    return ["".join(rng.choice(syllables, 3)) for _ in range(count)]


def test_a_word_lasts_from_its_first_token_to_its_last():
    result = align(character_model(), "all . two", "All [noise] 2.")
    assert times(result) == {"all": (0.06, 0.16), "two": (1.22, 1.32)}
    assert result.confidence > 0.99


def test_speech_that_the_transcript_leaves_out_is_garbage(model):
    whole, result = align(model, SAID, SAID), align(model, SAID, "bring three from behind our")
    assert result.text == "GARB bring three GARB from behind our GARB"
    assert result.transcript == SAID
    assert times(result).items() < times(whole).items()
    assert align(model, SAID, "GARB bring three <unk> from behind our GARB").words == result.words


@pytest.mark.parametrize("count", [1, 3, 11])
@pytest.mark.parametrize("at", [0, 4, 9])
def test_words_that_were_not_said_are_flagged(model, at, count):
    words, extra = SAID.split(), made_up(count, 0)
    result = align(model, SAID, " ".join([*words[:at], *extra, *words[at:]]))
    assert [word.word for word in result.words] == [*words[:at], *extra, *words[at:]]
    assert [word.word for word in result.words if not word.said and word.start == word.end] == extra
    assert times(result) == times(align(model, SAID, SAID))


@pytest.mark.parametrize("at", [0, 4])
def test_a_long_passage_that_was_not_said_is_skipped_in_a_pause(model, at):
    words, extra = SAID.split(), made_up(200, 0)
    result = align(model, " ".join([*words[:at], ".", *words[at:]]), " ".join([*words[:at], *extra, *words[at:]]))
    assert result.text == SAID


def test_no_frames_and_no_words(model):
    silent = Aligner(model.tokens, 0.02)(np.zeros((0, len(model.tokens)), np.float32), "hello there")
    assert (silent.status, [word.said for word in silent.words]) == ("no_speech", [False, False])
    assert align(model, SAID, "").text == "GARB"


def test_a_long_transcript_of_another_recording_is_refused(model, monkeypatch):
    monkeypatch.setattr(aligner, "MAX_PIECE", 5000)
    with pytest.raises(K2garbError, match=r"from 0 s to \d+ s matches the transcript's 99 words"):
        align(model, SAID, " ".join(made_up(99, 0)))


def test_a_long_recording_is_aligned_in_pieces_as_it_would_be_whole(model, monkeypatch):
    first, unwritten, second, unsaid = (made_up(40, seed) for seed in range(4))
    said, text = " ".join([*first, *unwritten, *second, *first]), " ".join([*first, *second, *unsaid, *first])
    pieces, search = [], Aligner._align
    monkeypatch.setattr(Aligner, "_align", lambda *given: pieces.append(given[1]) or search(*given))
    result = align(model, said, text)
    assert result.text.split() == [*first, "GARB", *second, *first]
    assert len(pieces) > 5
    monkeypatch.setattr(aligner, "_PIECE_WORDS", 1000)
    monkeypatch.setattr(aligner, "_PIECE_TOKENS", 10**8)
    assert align(model, said, text).words == result.words


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("back in nineteen eighty four", "Back in 1984."),
        ("room one oh one please", "Room 101, please"),
        ("room one hundred and one please", "Room 101, please"),
        ("ask mister brown", "Ask Mr. Brown"),
        ("ask mr brown", "Ask Mr. Brown"),
    ],
)
def test_any_reading_of_digits_and_abbreviations_is_found(model, said, text):
    assert [word.word for word in align(model, said, text).words] == said.split()


def test_a_transcript_of_other_speech_is_rejected(model):
    result = align(model, SAID, " ".join([*made_up(3, 0), "21"]))
    assert (result.status, result.reason) == ("rejected", "5 of the 5 words were not said")


def test_bad_input_is_refused(model):
    align, log_probs = Aligner(model.tokens, 0.02), speak(model, "yes", 16)
    for cause, given in {"probabilities": np.exp(log_probs), "NaN": log_probs * np.nan, "shape": log_probs.T}.items():
        with pytest.raises(K2garbError, match=cause):
            align(given, "yes")
    with pytest.raises(K2garbError, match="not text"):
        align(log_probs, None)
    with pytest.raises(K2garbError, match="frame_shift above 0"):
        Aligner(model.tokens, 0)
