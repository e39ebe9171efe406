"""Letting streams take turns at a network that takes no batches."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from k2garb.acoustic import AcousticModel, TransducerModel
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.network import Network
from k2garb.acoustic.transducer.joint import PredictorJoiner
from k2garb.arrays import Array


def shared_by_streams(model: AcousticModel) -> AcousticModel:
    """Return a model that many threads may call. One that takes batches already has the batching runner's queue."""
    if model.batches:
        return model
    return QueuedTransducer(model) if isinstance(model, TransducerModel) else QueuedModel(model)


class QueuedModel(AcousticModel):
    """Runs another model's network in one thread, in the order of the calls.

    One pass already uses every core. Passes side by side would all end late, each with its own pool of threads.
    """

    def __init__(self, model: AcousticModel) -> None:
        super().__init__(model.tokens, model.frame_shift, model.name, model.sampling_rate)
        self.exact, self.reads_spectra = model.exact, model.reads_spectra
        self._model, self._thread = model, ThreadPoolExecutor(1, "k2garb-network")

    @property
    def weights_id(self) -> str | None:
        return self._model.weights_id

    def prepare(self) -> None:
        self._model.prepare()

    def forward(self, samples: Array) -> Matrix:
        return self.forward_batch([samples])[0]

    def forward_batch(self, utterances: Sequence[Array]) -> list[Matrix]:
        return self._thread.submit(self._model.forward_batch, utterances).result()


class QueuedTransducer(TransducerModel):
    """Runs another transducer's encoder as :class:`QueuedModel` runs a network. The searches run side by side."""

    def __init__(self, model: TransducerModel) -> None:
        super().__init__(
            model.tokens,
            model.frame_shift,
            model.name,
            model.sampling_rate,
            encoder_size=model.encoder_size,
            durations=model.durations,
            symbols_per_frame=model.symbols_per_frame,
        )
        self.exact, self.reads_spectra = model.exact, model.reads_spectra
        self._model, self._queued = model, QueuedModel(model)

    @property
    def weights_id(self) -> str | None:
        return self._model.weights_id

    def load_encoder(self) -> Network:
        self._model.prepare()
        return lambda utterances: [frames[:, :-1] for frames in self._queued.forward_batch(utterances)]

    def load_predictor_joiner(self) -> PredictorJoiner:
        return self._model.load_predictor_joiner()
