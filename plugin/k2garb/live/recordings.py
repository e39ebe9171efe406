"""A long recording, cut into turns."""

from typing import Any

from k2garb.batching import run_model
from k2garb.errors import K2garbError
from k2garb.inputs.inputs import Recognizable, as_input
from k2garb.inputs.log_probs import Loaded, read
from k2garb.live.protocol import Recognizes
from k2garb.live.result import TurnResult
from k2garb.live.stream import Stream


def cut_into_turns(
    recognizer: Recognizes, audio: Recognizable, *, sampling_rate: int | None = None, **options: Any
) -> list[TurnResult]:
    """Return a result for each turn of a path, a cut, samples or log-probs. There is always at least one.

    :param options: ``gestures``, and the ``state``, ``lists``, ``nbest``, ``pause`` and ``longest`` of a stream.
    """
    model = recognizer.model
    return turns_of(recognizer, run_model(read(as_input(audio, 0, sampling_rate), model), model), **options)


def turns_of(
    recognizer: Recognizes, loaded: Loaded, state: str | None = None, gestures: Any = None, **options: Any
) -> list[TurnResult]:
    """As :func:`cut_into_turns`, once the model has run on the recording. Nobody waits, so no turn ends early."""
    try:
        if loaded.error:
            raise loaded.error
        # A cut may name a state that the language has no use for, which a caller may not.
        if state is None and not recognizer.state and recognizer.language.resolve_state(loaded.state, pen=True):
            state = loaded.state
    except K2garbError as error:
        return [TurnResult(loaded.item.id, "error", str(error))]
    assert loaded.log_probs is not None
    options = {"complete_pause": None, "no_input": None, "partials": False, "id": loaded.item.id} | options
    stream = Stream(recognizer, state=state, **options)
    stream.add_gestures(loaded.gestures if gestures is None else gestures)
    return list(stream.run([loaded.log_probs]))
