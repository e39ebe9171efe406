"""The searches of one utterance, from reading its greedy text to a beam over all of its frames."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from statistics import fmean

from k2garb.acoustic.transducer.joint import Joint, Search, Trellis
from k2garb.decoding.transducer.doubts import find_doubts, unsure_words
from k2garb.decoding.transducer.timing import TimedText, WrittenWord
from k2garb.graph.arcs import Role
from k2garb.graph.letters import LETTERS_PER_TOKEN, LetterGraph
from k2garb.language.language import Language
from k2garb.search.transducer.beam import Beam, BeamSearch, Found
from k2garb.search.transducer.reader import Reader, TextWord
from k2garb.settings import Settings

_WIDTH = 4
_LAST_RESORT = Beam(width=12, threshold=100.0, lookahead=2.0)


@dataclass(frozen=True)
class Passes:
    """Each search returns its paths, best first."""

    trellis: Trellis
    joint: Joint
    graph: LetterGraph
    language: Language
    settings: Settings

    def as_sentence(self, greedy: TimedText) -> list[TextWord]:
        """Return the grammar's words if they are the whole text, though garbage may cost less, as for spelt letters."""
        reader = self._reader(Role.WORD)
        cursor = reader.start()
        for emission in greedy.emissions:
            cursor = reader.after(cursor, emission.prefix.token)
        words, _ = reader.finished(cursor) or ([], 0.0)
        return words

    def among_sentences(self, greedy: TimedText, words: Sequence[TextWord]) -> Search[list[Found]]:
        """Search around the unsure words of a sentence. Each spelt letter earns a whole token's reward."""
        written, reader = greedy.written_words(self.language.locale), self._reader(Role.WORD)
        length = fmean(len(word.text) for word in words) if len(words) > 2 else LETTERS_PER_TOKEN
        search = self._beam_search(reader, self._beam(_WIDTH), min(length, LETTERS_PER_TOKEN))
        found = yield from search.revise(greedy.emissions, _tokens(unsure_words(written), written), reader)
        return _with_words(found)

    def where_in_doubt(self, greedy: TimedText, vocabulary: Container[str]) -> Search[list[Found]]:
        """Search only where the greedy text is in doubt. If garbage crowds a sentence out, search again without it."""
        written, reader = greedy.written_words(self.language.locale), self._reader()
        doubts = find_doubts(written, self.graph, vocabulary, self.language.locale)
        tokens = _tokens(doubts.stretches, written)

        def search(own: Reader, width: int) -> Search[list[Found]]:
            return self._beam_search(own, self._beam(width)).revise(greedy.emissions, tokens, reader)

        found = _with_words((yield from search(reader, _WIDTH)))
        if doubts.expects_sentence and not _has_sentence(found):
            known = {one.emissions[-1].prefix for one in found if one.emissions}
            more = yield from search(self._reader(Role.WILDCARD), 2 * _WIDTH)
            found += [one for one in more if one.emissions and one.emissions[-1].prefix not in known]
        return sorted(_with_words(found), key=lambda one: one.cost)

    def over_all_frames(self) -> Search[list[Found]]:
        """Garbage can crowd a sentence out of a narrow beam, so a search that finds none is made again."""
        reader, width = self._reader(), max(_WIDTH, self.settings.nbest)

        def search(beam: Beam) -> Search[list[Found]]:
            return self._beam_search(reader, beam).run(self.trellis.root, range(len(self.trellis.vectors)))

        found = yield from search(self._beam(width))
        if not _has_sentence(found):
            found = yield from search(self._beam(2 * width))
        return _with_words(found) or (yield from search(_LAST_RESORT))

    def _reader(self, last_role: Role = Role.OUTER) -> Reader:
        beam = self.settings.search_beam / 2 if self.language.is_ngram else self.settings.search_beam
        return Reader(self.graph, self.language.locale, beam, self.settings.max_active_states, last_role)

    def _beam(self, width: int) -> Beam:
        return Beam(width, self.settings.search_beam / 2)

    def _beam_search(self, reader: Reader, beam: Beam, letters_per_token: float = LETTERS_PER_TOKEN) -> BeamSearch:
        return BeamSearch(self.trellis, self.joint, reader, beam, self.settings.blank_penalty / letters_per_token)


def _tokens(stretches: Sequence[range], written: Sequence[WrittenWord]) -> list[range]:
    return [range(written[words.start].first, written[words.stop - 1].stop) for words in stretches if words]


def _with_words(found: list[Found]) -> list[Found]:
    """Leave out the silent paths. A few blanks can pass over a whole sentence for less than its words cost."""
    return [one for one in found if one.words] or found


def _has_sentence(found: Sequence[Found]) -> bool:
    return bool(found) and any(word.role <= Role.WILDCARD for word in found[0].words)
