"""What a language holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from k2garb.errors import Place
from k2garb.fsa import Fsa
from k2garb.language.kinds import ImportedG, Kind
from k2garb.lm.states import State
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon


@dataclass(frozen=True, eq=False)
class Contents:
    """The fields of a :class:`~k2garb.Language`, all of which are stored.

    :param fsa: the word automaton that is searched.
    :param kind: the grammar or model that it was made from.
    :param locale: the code of the natural language, such as ``en`` or ``de``.
    :param harmless: phrases that labelled turns showed to leave a command's meaning as it is.
    :param subword: the changes to ``settings`` for an acoustic model whose tokens are subwords.
    :param tuned: for each acoustic model's name, the changes to ``settings`` that ``k2garb tune`` chose.
    :param dialogue: what each dialogue state adds.
    :param learnt_states: whether the text brought states of its own, so that more of them may turn up.
    :param state: the dialogue state whose language this is; None for the general language.
    :param written: where words outside the grammar were first written, if that is known.
    :param report: what the build chose.
    """

    fsa: Fsa
    kind: Kind = field(default_factory=ImportedG)
    lexicon: Lexicon = field(default_factory=dict)
    locale: str = "en"
    harmless: tuple[tuple[str, ...], ...] = ()
    settings: Settings = field(default_factory=Settings)
    subword: Mapping[str, Any] = field(default_factory=dict)
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    dialogue: Mapping[str, State] = field(default_factory=dict)
    learnt_states: bool = False
    state: str | None = None
    written: Mapping[str, Place] = field(default_factory=dict)
    report: Mapping[str, Any] = field(default_factory=dict)
