"""What a model is trained from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from k2garb.grammar import Grammar
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes
from k2garb.lm.sentences import Sentences


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The sources of one model. Any may be missing.

    :param text: spoken words, and class tokens such as ``<city>``.
    :param heldout: text for choosing weights on, in place of cross-validation.
    :param words: more words for the vocabulary.
    :param given: a model trained elsewhere.
    :param states: the dialogue states, each with the grammar's rules that are its sentences, if it has any.
    :param labels: the state of each sentence of ``text`` and then of ``heldout``, if any has one.
    :param derived: the names of the classes whose members were collected from ``text`` itself.
    """

    text: Sentences = field(default_factory=lambda: Sentences.of([]))
    grammar: Grammar | None = None
    classes: Classes = field(default_factory=Classes)
    heldout: Sentences | None = None
    words: Sequence[str] = ()
    given: ClassNgram | None = None
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    labels: Sequence[str | None] = ()
    derived: Sequence[str] = ()
