"""A long recording, cut into turns."""

from typing import TYPE_CHECKING, Any

from k2garb.inputs.inputs import as_input
from k2garb.inputs.log_probs import Loaded, read, run_model
from k2garb.live.result import TurnResult
from k2garb.live.stream import Stream

if TYPE_CHECKING:
    from k2garb.recognizer import Recognizer


def cut_into_turns(
    recognizer: "Recognizer", audio: Any, *, sampling_rate: int | None = None, **options: Any
) -> list[TurnResult]:
    """Return a result for each turn of a path, a cut, samples or log-probs. There is always at least one.

    :param options: ``gestures``, and the ``state``, ``lists``, ``nbest``, ``pause`` and ``longest`` of a stream.
    """
    model = recognizer.model
    return turns_of(recognizer, run_model(read(as_input(audio, 0, sampling_rate), model), model), **options)


def turns_of(
    recognizer: "Recognizer", loaded: Loaded, state: str | None = None, gestures: Any = None, **options: Any
) -> list[TurnResult]:
    """As :func:`cut_into_turns`, once the model has heard the recording. Nobody waits, so no turn ends early."""
    if loaded.error:
        return [TurnResult(loaded.item.id, "error", str(loaded.error))]
    options = {"complete_pause": None, "no_input": None, "partials": False, "id": loaded.item.id} | options
    stream = Stream(recognizer, state=state or recognizer.state or loaded.state, **options)
    stream.add_gestures(loaded.gestures if gestures is None else gestures)
    return list(stream.run([loaded.log_probs]))
