"""What a stream needs of the recogniser that makes it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from k2garb.acoustic import AcousticModel
from k2garb.decoding.context import Context
from k2garb.language.language import Language

Lists = Mapping[str, Sequence[str]]


class Recognizes(Protocol):
    """A model and a language. :class:`~k2garb.Recognizer` is one."""

    @property
    def model(self) -> AcousticModel: ...

    @property
    def language(self) -> Language: ...

    @property
    def state(self) -> str | None: ...

    def in_context(self, state: str | None = None, lists: Lists | None = None) -> Context: ...
