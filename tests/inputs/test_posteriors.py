"""Stored posteriors are used exactly while they are those of the cut's audio and of the model."""

import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
from lhotse import CutSet, Recording, SupervisionSegment

from k2garb.acoustic import AcousticModel
from k2garb.corpus.dialogue import context, turn_fields
from k2garb.gestures import Gesture
from k2garb.inputs.inputs import ManifestCut, as_input
from k2garb.inputs.listing import read_inputs
from k2garb.inputs.log_probs import read
from k2garb.jobs.run import run_job
from k2garb.jobs.tasks import Posteriors
from k2garb.manifests.jsonl import read_manifest, write_manifest
from k2garb.tokens.tokens import Tokens
from tests.builders import log_softmax

RATE = 16000
TOKENS = Tokens(["<pad>", "|", "A", "B"], 0)


class Meter(AcousticModel):
    """Each frame's log-probs follow its first samples."""

    def __init__(self, weights="a"):
        super().__init__(TOKENS, 0.02, "meter")
        self.weights = weights

    @property
    def weights_id(self):
        return self.weights

    def forward(self, samples):
        return log_softmax(10 * samples[: len(samples) // 320 * 320].reshape(-1, 320)[:, :4])


def noise(seed, channels=1):
    return np.random.default_rng(seed).uniform(-0.4, 0.4, (2 * RATE, channels))


def recorded(name, channels=1, seed=0):
    soundfile.write(f"{name}.wav", noise(seed, channels), RATE)
    return Recording.from_file(Path(f"{name}.wav").absolute()).to_cut()


def stored(cut, version=2):
    """Return the cut as ``k2garb posteriors`` stores it, read by Lhotse."""
    write_manifest("in.jsonl", [cut.to_dict()])
    (entry,) = run_job(Posteriors(Meter, Path("exp/posteriors").absolute()), ["in.jsonl"], "exp/cuts.jsonl.gz")
    if version == 1:
        del entry["custom"]["posteriors_fingerprint"]
        entry["custom"]["posteriors_version"] = 1
    return CutSet.from_dicts([json.loads(json.dumps(entry))])[0]


def reused(cut, model=None):
    return as_input(cut, 0).stored(model or Meter())


def computed(cut):
    return Meter().forward(as_input(cut, 0).samples(RATE))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


CHANGES = {
    "speed": lambda cut: cut.perturb_speed(1.1),
    "volume": lambda cut: cut.perturb_volume(0.1),
    "reverb": lambda cut: cut.reverb_rir(recorded("rir", seed=3).recording),
    "resample": lambda cut: cut.resample(8000),
    "pad": lambda cut: cut.pad(3.0, direction="left"),
    "mix": lambda cut: cut.mix(recorded("other", seed=1), snr=0),
    "extend": lambda cut: cut.extend_by(duration=0.5),
}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_cut_is_computed_again(change, version):
    cut = stored(recorded("a").truncate(duration=1.2), version)
    np.testing.assert_allclose(reused(cut.truncate(offset=0.4)), computed(cut.truncate(offset=0.4)))
    assert reused(CHANGES[change](cut)) is None


@pytest.mark.parametrize("version", [1, 2])
def test_a_cut_that_was_changed_first_keeps_its_posteriors(version):
    for cut in (recorded("a").perturb_speed(1.1), recorded("a", 2).to_mono()[1].with_id("b")):
        np.testing.assert_allclose(reused(stored(cut, version)), computed(cut))


@pytest.mark.parametrize("version", [1, 2])
def test_one_channel_never_gets_the_posteriors_of_all(version):
    cut = stored(recorded("a", 2), version)
    assert reused(cut) is not None and reused(cut.with_channels(1)) is None and reused(cut.to_mono()[0]) is None


def test_other_weights_and_other_audio_count_and_a_copy_does_not():
    cut = stored(recorded("a"))
    assert reused(cut, Meter("b")) is None
    shutil.copy("a.wav", "copy.wav")
    Path("copy.wav").replace("a.wav")
    assert reused(cut) is not None
    recorded("a", seed=1)
    assert reused(cut) is None
    np.testing.assert_allclose(stored(cut).load_posteriors(), computed(cut))
    Path("a.wav").unlink()
    assert reused(cut) is not None


def test_what_cannot_be_computed_again_is_refused():
    cut, tokens_alone = stored(recorded("a")), AcousticModel(TOKENS, 0.02)
    assert reused(cut, tokens_alone) is not None and reused(replace(cut, recording=None)) is not None
    for item, model, cause in [
        (cut.perturb_speed(1.1), tokens_alone, "other transforms"),
        (replace(cut.perturb_speed(1.1), recording=None), Meter(), "augmented"),
        (replace(cut, recording=None), Meter("b"), "other weights"),
    ]:
        assert cause in read(as_input(item, 0), model).error.cause


def test_a_line_that_version_0_2_0_wrote_opens_in_a_folder_that_has_moved():
    Path("moved/posteriors/b7").mkdir(parents=True)
    np.save("moved/posteriors/b7/be91511af8f649c83f886a1b57893d.npy", np.log(np.full((100, 4), 0.25, np.float32)))
    Path("moved/cuts.jsonl").write_text(
        '{"id": "a", "start": 0, "duration": 2.0, "channel": 0, "supervisions": [], "type": "MonoCut", "custom": '
        '{"posteriors": {"array": {"storage_type": "numpy_files", "storage_path": "/old/posteriors", "storage_key": '
        '"b7/be91511af8f649c83f886a1b57893d.npy", "shape": [100, 4]}, "temporal_dim": 0, "frame_shift": 0.02, '
        '"start": 0}, "posteriors_model": "meter", "posteriors_version": 1}}'
    )
    (item,) = read_inputs(["moved/cuts.jsonl"])
    assert item.stored(Meter()).shape == (100, 4)


def test_copying_version_1_claims_no_fingerprint():
    assert stored(stored(recorded("a"), 1)).custom.keys() == {"posteriors", "posteriors_model", "posteriors_version"}


@pytest.mark.parametrize("kind", ["pad", "mix", "append", "padding"])
def test_every_type_of_cut_is_read_back_by_us_and_by_lhotse_after_a_move(kind):
    first, second = recorded("a"), recorded("b", seed=1)
    cut = {
        "pad": partial(first.pad, 3.0, direction="left"),
        "mix": partial(first.mix, second, offset_other_by=0.5, snr=5),
        "append": partial(first.append, second),
        "padding": lambda: first.pad(3.0).tracks[1].cut,
    }[kind]()
    expected = Meter().log_probs(cut.load_audio()[0])
    np.testing.assert_allclose(stored(cut).load_posteriors(), expected, atol=1e-5)
    Path("exp").rename("moved")
    (item,) = read_inputs(["moved/cuts.jsonl.gz"])
    np.testing.assert_allclose(item.stored(Meter()), expected, atol=1e-5)
    np.testing.assert_array_equal(item.samples(RATE), cut.load_audio()[0])


@pytest.mark.parametrize("change", [lambda cut: cut, lambda cut: cut.perturb_volume(1.0), lambda cut: cut.pad(2.1)])
def test_only_the_supervised_channel_is_read(change):
    cut = recorded("call", 2)
    cut.supervisions = [SupervisionSegment("s", "call", 0.0, 2.0, channel=1)]
    np.testing.assert_allclose(as_input(change(cut), 0).samples(RATE)[: 2 * RATE], noise(0, 2)[:, 1], atol=1e-4)


def test_gestures_follow_speed_trimming_and_storing():
    cut = recorded("a")
    custom = turn_fields([Gesture(1.0, 1.2, "door")], (0.2, 1.6), state="move")
    cut.supervisions = [SupervisionSegment("s", "a", 0.2, 1.6, custom=custom)]

    def trimmed(cut):
        return cut.truncate(offset=0.5).map_supervisions(lambda supervision: supervision.trim(9))

    faster = cut.perturb_speed(1.25)
    cases = [(faster, 0.96), (trimmed(cut), 0.7), (trimmed(faster), 0.46), (cut.perturb_tempo(0.8), 1.5)]
    for changed, start in [*cases, (stored(faster.pad(2.6, direction="left")), 1.96)]:
        state, (gesture,) = context(changed.to_dict())
        assert (state, gesture.start) == ("move", pytest.approx(start, abs=1e-3))


def test_recordings_and_json_lists_are_inputs_and_a_malformed_cut_spoils_only_itself():
    cut = recorded("a").to_dict()
    faults = [{"custom": "x"}, {"start": "0"}, {"recording": {}}, {"channel": 4}, {"supervisions": [3]}]
    Path("cuts.json").write_text(json.dumps([*({**cut, **fault} for fault in faults), cut]))
    write_manifest("recordings.jsonl", [cut["recording"]])
    loaded = [read(item, Meter()) for item in read_inputs(["cuts.json", "recordings.jsonl"])]
    assert [each.error is None for each in loaded] == [0, 0, 0, 0, 0, 1, 1]
    assert len({each.item.id for each in loaded}) == 7 and isinstance(loaded[-1].item, ManifestCut)


def test_a_resumed_job_notices_replaced_audio():
    write_manifest("in.jsonl", [recorded(name).to_dict() for name in "ab"])
    job = partial(run_job, Posteriors(Meter, Path("exp/posteriors")), ["in.jsonl"], "exp/cuts.jsonl.gz")
    interrupted = job()
    next(interrupted)
    interrupted.close()
    cut = recorded("a", seed=5)
    list(job())
    np.testing.assert_allclose(
        ManifestCut("a", next(read_manifest("exp/cuts.jsonl.gz"))).stored(Meter()), computed(cut)
    )


def test_a_second_run_computes_only_what_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heard, forward = [], Meter.forward
    monkeypatch.setattr(Meter, "forward", lambda self, samples: heard.append(1) or forward(self, samples))

    def run(names, weights="a"):
        heard.clear()
        task = Posteriors(partial(Meter, weights), tmp_path / "exp/posteriors", tmp_path / "exp/cuts.jsonl.gz")
        cuts = list(run_job(task, [f"{name}.wav" for name in names], task.earlier))
        return len(heard), [cut["custom"]["posteriors"]["array"]["storage_key"] for cut in cuts]

    for seed, name in enumerate("abc"):
        recorded(name, seed=seed)
    _, keys = run("ab")
    assert run("ab") == (0, keys)
    recorded("a", seed=7)
    computed, later = run("abc")
    assert (computed, later[0] != keys[0], later[1]) == (2, True, keys[1])
    (tmp_path / "exp/posteriors" / later[2]).write_bytes(b"damaged")
    assert run("abc") == (1, later)
    assert run("abc", weights="b")[0] == 3
