"""One client's stream, whatever the protocol."""

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from k2garb.decoding.context import Context
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture, read_gestures
from k2garb.live import Stream, TurnResult
from k2garb.recognizer import Recognizer
from k2garb.result import Seconds
from k2garb.service.audio import SampleReader, split_header
from k2garb.service.config import StreamOptions, TurnOptions, check_keys
from k2garb.service.limits import Limits, Refusal
from k2garb.service.phrase_list import phrase_language
from k2garb.service.reloading import Reloader

_log = logging.getLogger("k2garb.service")

_GESTURES_KEPT: Seconds = 60.0  # A stream has dropped a gesture by so long after its end.


class Session:
    """A client's settings, and the live stream that its first audio starts. Its methods may block for seconds."""

    def __init__(self, languages: Reloader, options: StreamOptions, limits: Limits) -> None:
        self._languages, self._limits = languages, limits
        self.options, self.turn_options = options, TurnOptions()
        self._served = self._recognizer = languages.recognizer
        self._context: Context | None = None  # It keeps the graph until there is a stream to hold it.
        self._live: tuple[SampleReader, Stream] | None = None
        self._gestures: list[tuple[Gesture, int]] = []
        self._last_pause: Seconds = 0.0
        self.is_stale = False
        """Whether it has kept an earlier language, since the latest lacks its state or one of its lists."""

    @property
    def time(self) -> Seconds:
        """How much audio has come."""
        return self._live[1].time if self._live else 0.0

    @property
    def in_turn(self) -> bool:
        return self._live is not None and self._live[1].in_turn

    @property
    def talk(self) -> Seconds:
        """How long someone has spoken with no pause."""
        return self.time - self._last_pause

    def configure(self, config: Mapping[str, Any]) -> None:
        """Take a client's settings. The state and the lists count for the turn that has not yet ended."""
        check_keys(config)
        options = self.options.updated(config)
        if self._live and options != self.options:
            name = next(name for name, value in vars(options).items() if value != getattr(self.options, name))
            raise K2garbError(f"{name} cannot change once there is audio", remedy="Send it first")
        self.options = options
        if not config.keys().isdisjoint(vars(self.turn_options)):
            self._switch(self.turn_options.updated(config, self._limits))
        if config.get("gestures") is not None:
            self._add_gestures(read_gestures(config["gestures"]))

    def feed(self, chunk: bytes) -> list[TurnResult]:
        """Take audio, and return the results that it brings."""
        self._follow_reload()
        if not (self._live or chunk):
            return []
        if not self._live:
            header, chunk = split_header(chunk)
            self.options = self.options.updated(header)
            self._live = self._start(self.options)
        samples, stream = self._live
        results = self._noted(stream.feed(samples(chunk)))
        if not stream.in_turn:
            self._last_pause = stream.time
        return results

    def end_turn(self, cut_short: bool = False) -> list[TurnResult]:
        """End the turn, and return at least one result.

        :param cut_short: the speaker may not have finished, so no command is accepted.
        """
        if not self._live:
            return [TurnResult("0", "no_speech", "no audio was sent", ended_by="end")]
        self._follow_reload()
        results = self._noted(self._live[1].end_turn())
        for result in results:
            if cut_short and result.status == "accepted":
                result.withhold("cut short: the service stopped before the turn had ended")
        return results

    def _start(self, options: StreamOptions) -> tuple[SampleReader, Stream]:
        rate = round(options.sample_rate)
        stream = self._recognizer.stream(
            sampling_rate=rate,
            channels=options.channels,
            state=self.turn_options.state,
            lists=self.turn_options.all_lists,
            nbest=options.max_alternatives or None,
            pause=options.pause,
            complete_pause=options.complete_pause,
            no_input=options.no_input,
            longest=options.longest,
            scans=options.partials,
        )
        stream.add_gestures([gesture for gesture, _ in self._gestures])
        return SampleReader(rate, options.channels, options.encoding), stream

    def _switch(self, options: TurnOptions) -> None:
        """Compile these options in the latest language. If that fails, nothing has changed."""
        served = recognizer = self._languages.recognizer
        if options.phrase_list:
            language = phrase_language(options.phrase_list, served.language)
            recognizer = Recognizer(language, served.model, threads=1, threshold=served.settings.threshold)
        self._context = recognizer.in_context(options.state, options.all_lists)
        if self._live:
            self._live[1].switch(recognizer, options.state, options.all_lists)  # type: ignore[arg-type]
        self._served, self._recognizer, self.turn_options, self.is_stale = served, recognizer, options, False

    def _follow_reload(self) -> None:
        if (latest := self._languages.recognizer) is not self._served:
            try:
                self._switch(self.turn_options)
            except K2garbError:
                self._served, self.is_stale = latest, True
                _log.warning("A stream keeps its language, since the new one lacks its state or one of its lists.")

    def _add_gestures(self, gestures: Sequence[Gesture]) -> None:
        limits, oldest = self._limits, self.time - _GESTURES_KEPT
        waiting = [(gesture, size) for gesture, size in self._gestures if gesture.end >= oldest]
        waiting += [(gesture, len(json.dumps(gesture.to_dict()))) for gesture in gestures]
        if len(waiting) > limits.gestures or sum(size for _, size in waiting) > limits.message:
            cause = f"Over {limits.gestures:,} gestures, or {limits.message:,} bytes of them, wait for their turn"
            raise Refusal("too-large", cause, "Send fewer, timed in seconds from the stream's first audio")
        self._gestures = waiting
        if self._live:
            self._live[1].add_gestures(gestures)

    def _noted(self, results: list[TurnResult]) -> list[TurnResult]:
        for result in results:
            if result.ended_by in ("pause", "complete", "end"):
                self._last_pause = self.time
            if result.ended_by not in (None, "no_input"):
                self._gestures = [(gesture, size) for gesture, size in self._gestures if gesture.start >= result.end]
        return results
