"""One acoustic model's stored posteriors for a test set, which every system of a comparison decodes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from k2garb.acoustic import AcousticModel, TransducerModel, load_model
from k2garb.acoustic.transducer.frames import Encoded
from k2garb.arrays import Array, to_numpy
from k2garb.config.yaml import Yaml
from k2garb.corpus.dialogue import context, turn_fields
from k2garb.errors import K2garbError, Place
from k2garb.experiments.plan import existing_path, known_keys
from k2garb.graph.letters import written_texts
from k2garb.inputs.inputs import ManifestCut
from k2garb.inputs.listing import read_cuts
from k2garb.inputs.log_probs import read
from k2garb.language.language import Language
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import duration_of
from k2garb.recognizer import Recognizer
from k2garb.scoring.transcripts import name_ids
from k2garb.tokens.tokens import Tokens

_REMEDY = "Give the cuts.jsonl.gz that k2garb posteriors wrote for the test set"


@dataclass(frozen=True)
class Posteriors:
    """A model, and the cuts that hold its output. The arrays stay on disk, and no encoder is loaded."""

    model: AcousticModel
    cuts: Sequence[Entry]
    place: Place

    @classmethod
    def from_yaml(cls, section: Yaml) -> "Posteriors":
        """Read a manifest's path, or a mapping that also says what made the posteriors."""
        keys = ("cuts", "model", "tokens", "blank", "frame_shift")
        given = {"cuts": section} if section.is_scalar else known_keys(section, keys)
        path = existing_path(given.get("cuts") or section.member("cuts"))
        cuts, place = list(read_cuts(path)), Place(str(path))
        if "tokens" in given:
            blank = int(given["blank"].number()) if "blank" in given else None
            shift = (given.get("frame_shift") or section.member("frame_shift")).number()
            return cls(AcousticModel(Tokens.from_file(existing_path(given["tokens"]), blank), shift), cuts, place)
        names = ((cut.get("custom") or {}).get("posteriors_model") for cut in cuts)
        name = given["model"].text() if "model" in given else next(filter(None, names), None)
        if name is None:
            raise K2garbError("No cut has the posteriors of a named model", place, _REMEDY)
        named = load_model(name, "cpu")
        if isinstance(named, TransducerModel):  # Its predictor and joiner must be those that go with the frames.
            stored = {((cut.get("custom") or {}).get("posteriors_fingerprint") or {}).get("model") for cut in cuts}
            return cls(named if named.fingerprint in stored else load_model(name, "cpu", exact=True), cuts, place)
        # Only its tokens are kept, so that it takes any posteriors of its name.
        return cls(AcousticModel(named.tokens, named.frame_shift, named.name), cuts, place)

    def of(self, turns: Sequence[Entry]) -> "Posteriors":
        """Return the posteriors of these turns, which must all be here, with the turns' states and gestures."""
        cuts, ids = {cut["id"]: cut for cut in self.cuts}, [turn["id"] for turn in turns]
        if missing := [id for id in ids if id not in cuts or ManifestCut(id, cuts[id]).stored(self.model) is None]:
            raise K2garbError(f"This model has no posteriors for the {name_ids(missing)}", self.place, _REMEDY)
        return Posteriors(self.model, [_in_context(cuts[turn["id"]], turn) for turn in turns], self.place)

    def decode(self, language: Language, settings: Mapping[str, Any]) -> list[Entry]:
        """Return the results."""
        results = list(Recognizer(language, self.model, **settings).recognize_all(self._inputs()))
        for result in results:
            if result.status == "error":
                raise K2garbError(f"Cannot decode {result.id!r}: {(result.reason or '').rstrip('.')}", self.place)
        return [result.to_dict() for result in results]

    def greedy(self) -> list[Entry]:
        """Return the greedy reading of each input, with no language."""
        results = []
        for item in self._inputs():
            loaded = read(item, self.model)
            if loaded.error:
                raise K2garbError(f"Cannot decode {item.id!r}: {loaded.error.cause}", self.place, loaded.error.remedy)
            assert loaded.log_probs is not None
            text = self._greedy_text(to_numpy(loaded.log_probs))
            results.append({"id": item.id, "text": text, "transcript": text})
        return results

    def _greedy_text(self, log_probs: Array) -> str:
        """A transducer's keeps its digits and punctuation, for scoring to read as it reads the references."""
        model, tokens = self.model, self.model.tokens
        if isinstance(model, TransducerModel):
            written = written_texts(tokens)
            return "".join(written[each.prefix.token] for each in model.greedy(Encoded.of(log_probs))).strip()
        return tokens.text(column for column, _ in groupby(log_probs.argmax(1).tolist()) if column != tokens.blank)

    def _inputs(self) -> Iterator[ManifestCut]:
        return (ManifestCut(cut["id"], cut) for cut in self.cuts)


def _in_context(cut: Entry, turn: Entry) -> Entry:
    """The cut may have been labelled otherwise, or not at all, when its posteriors were stored."""
    state, gestures = context(turn)
    fields = {"gestures": None, **turn_fields(gestures, (0.0, duration_of(cut))), "state": state}
    unlabelled = [{**supervision, "custom": None} for supervision in cut.get("supervisions") or ()]
    return {**cut, "supervisions": unlabelled, "custom": {**cut["custom"], **fields}}
