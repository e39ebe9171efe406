"""Making another tool's n-gram speak this one's words."""

from collections import Counter
from dataclasses import replace

from k2garb.errors import K2garbError, Place
from k2garb.fsa.operations import phrase_fsa
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes, WordClass, class_token
from k2garb.lm.ngram import NgramModel
from k2garb.lm.sentences import BOS, EOS, UNK
from k2garb.result import GARB
from k2garb.text.marks import without_marks
from k2garb.text.spoken import spoken_words


def as_spoken(model: NgramModel, classes: Classes, place: Place, language: str = "en") -> ClassNgram:
    """Return the model over lower-case spoken words. No probability changes.

    A word that names a class, as ``CITY``, ``<city>`` or ``[city]``, stands for it. One that is read as
    several words, or as another word is, becomes a class of one member. Sounds and punctuation have none.
    """
    names = {
        spelling: token
        for token, each in classes.items()
        for form in ("{}", "${}", "@{}", "[{}]", "<{}>")
        if (spelling := form.format(each.name)) in model.ids
    }
    tokens = {token: spelling for spelling, token in names.items()}  # The last, bracketed spelling wins.
    renamed = {spelling: token for token, spelling in tokens.items()} | {word: word for word in (BOS, EOS, UNK)}
    readings = {word: _reading(word, place, language) for word in model.words if word not in renamed}
    uses = Counter(readings.values())
    spelt = []
    for word, reading in readings.items():
        if len(reading) == 1 and (uses[reading] == 1 or reading[0] == word):
            renamed[word] = reading[0]
        else:
            renamed[word] = class_token(f'"{word}"')
            spelt.append(WordClass(f'"{word}"', phrase_fsa({reading: 1.0} if reading else {})))
    index = replace(model.index, words=tuple(renamed[word] for word in model.words))
    return ClassNgram(replace(model, index=index), Classes([*(classes[token] for token in tokens), *spelt]))


def _reading(word: str, place: Place, language: str) -> tuple[str, ...]:
    if word == GARB:
        return (GARB,)
    text = without_marks(word)
    if text.startswith("<") and text.endswith(">") and word != "<eps>":
        raise K2garbError(f"The class {word} is not defined", place, "Give its members with --classes")
    return tuple(spoken_words(text, language)) if word != "<eps>" else ()
