"""transformers' ``ParakeetForRNNT`` and ``ParakeetForTDT``, described from their small files alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from k2garb.acoustic.devices import torch_device
from k2garb.acoustic.huggingface import HuggingFaceModel
from k2garb.acoustic.network import Network
from k2garb.acoustic.parakeet.config import Config
from k2garb.acoustic.transducer.joint import PredictorJoiner
from k2garb.acoustic.transducer.model import TransducerModel
from k2garb.errors import K2garbError, Place
from k2garb.extras import summary
from k2garb.hub import Checkpoint

MODEL_TYPES = ("parakeet_rnnt", "parakeet_tdt")


class ParakeetTransducer(TransducerModel):
    """:param exact: give the networks the audio as it is, in float32."""

    def __init__(self, name: str, device: str = "auto", exact: bool = False) -> None:
        self._checkpoint, self._described = Checkpoint.find(name), HuggingFaceModel(name, device, exact)
        config, described = self._checkpoint.config, self._described
        encoder = Config.read(config, self._checkpoint.feature_config)
        if encoder is None or config.get("hidden_act", "relu") != "relu":
            cause = "This transducer has other layers than NVIDIA's Parakeet models"
            raise K2garbError(cause, Place(name), "Wrap it in a TransducerModel")
        super().__init__(
            described.tokens,
            described.frame_shift,
            described.name,
            described.sampling_rate,
            encoder_size=config.get("decoder_hidden_size", 640),
            durations=config.get("durations", range(5)) if config["model_type"] == "parakeet_tdt" else (),
            symbols_per_frame=config.get("max_symbols_per_step", 10),
        )
        self._encoder_config, self._device, self.exact = encoder, device, exact

    @property
    def weights_id(self) -> str:
        return self._described.weights_id

    @property
    def batches(self) -> bool:
        return self._described.batches

    def load_encoder(self) -> Network:
        from k2garb.acoustic.transducer.parakeet_networks import ProjectedEncoder

        with self._loading():
            return ProjectedEncoder(self._checkpoint, self._encoder_config, torch_device(self._device), self.exact)

    def load_predictor_joiner(self) -> PredictorJoiner:
        from k2garb.acoustic.transducer.parakeet_networks import LstmPredictorJoiner

        with self._loading():
            return LstmPredictorJoiner(self._checkpoint, torch_device(self._device), self.exact)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        place, remedy = Place(self._checkpoint.name), "Give a whole transducer"
        try:
            yield
        except K2garbError:
            raise
        except KeyError as error:
            raise K2garbError(f"The model lacks the weights {error.args[0]}", place, remedy) from error
        except Exception as error:  # torch and safetensors each have their own.
            raise K2garbError(f"Cannot load the model: {summary(error)}", place, remedy) from error
