"""egs/gpu at toy size, with only the libraries that a bare GPU host has or is given; and docs/gpu.md's example."""

import json
import os
import re
import runpy
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, packages_distributions, requires

import pytest

from tests.builders import speak, subword_model
from tests.engines import SIMULATED

pytestmark = pytest.mark.cuda

# One interpreter runs the parts, to import torch once. The job's own interpreters hide the same libraries.
PARTS = """
for part in ("launch", "bench_job", "bench_peer", "check_precision", "check_others", "bench_thread", "bench_engines"):
    __import__(part).main()
"""


def with_requirements(names):
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    found, todo = set(), list(names)
    while todo:
        if (name := canonicalize_name(todo.pop())) not in found:
            found.add(name)
            try:
                needs = map(Requirement, requires(name) or ())
            except PackageNotFoundError:
                continue
            todo += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return found


def absent_modules(host):
    """Return the installed top-level modules of all libraries that egs/gpu/host.py does not list."""
    from packaging.utils import canonicalize_name

    listed = with_requirements(host["PRESENT"]) | {*host["CARRIED"], "k2garb"}
    owners = packages_distributions().items()
    return [module for module, names in owners if listed.isdisjoint(map(canonicalize_name, names))]


def write_inputs(prepare, folder):
    import numpy as np
    import soundfile

    model, source = subword_model(), folder / "source"
    source.mkdir()
    symbols, blank = model.tokens.symbols, model.tokens.blank
    vocabulary = {"type": "BPE", "vocab": {symbol: number for number, symbol in enumerate(symbols)}, "merges": []}
    files = {
        "config": {
            "model_type": "parakeet_ctc",
            "vocab_size": len(symbols),
            "pad_token_id": blank,
            "encoder_config": {"subsampling_factor": 8},
        },
        "preprocessor_config": {"feature_extractor_type": "ParakeetFeatureExtractor"},
        "tokenizer": {"model": vocabulary},
    }
    for name, content in files.items():
        (source / f"{name}.json").write_text(json.dumps(content))
    prepare["write_model"](source, folder)
    soundfile.write(source / "order.flac", np.random.default_rng(0).normal(0, 0.1, 16000), 16000)
    for condition in ("clean", "noisy"):
        prepare["write_orders"]([(source / "order.flac", speak(model, "brew a latte"))], folder / condition)


@pytest.mark.skipif(not SIMULATED, reason="run.sh runs these parts itself")
def test_the_benchmarks_run_on_a_bare_host(tmp_path, pytestconfig, monkeypatch):
    pytest.importorskip("kaldifst", reason="preparing the inputs needs kaldifst")
    egs, site = pytestconfig.rootpath / "egs", tmp_path / "site"
    monkeypatch.syspath_prepend(egs / "gpu")
    write_inputs(runpy.run_path(str(egs / "gpu/prepare.py")), tmp_path)
    site.mkdir()
    absent = absent_modules(runpy.run_path(str(egs / "gpu/host.py")))
    assert {"lhotse", "kaldifst"} <= set(absent)
    (site / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n")
    (tmp_path / "scratch").mkdir()
    path = [site, egs / "gpu", egs / "speed", tmp_path / "scratch/site", pytestconfig.rootpath / "plugin"]
    folders = {"DATA": tmp_path, "SCRATCH": tmp_path / "scratch", "PYTHONPATH": os.pathsep.join(map(str, path))}
    folders["HF_ASSETS_CACHE"] = tmp_path / "assets"
    environment = os.environ | {name: str(value) for name, value in folders.items()}
    report = subprocess.check_output([sys.executable, "-c", PARTS], cwd=tmp_path, env=environment, text=True)
    assert len(re.findall("^## ", report, re.M)) == 7
    assert "| noisy | 0.0 | 100% |" in report and "| plain PyTorch | 2 |" in report


@pytest.mark.skipif(not SIMULATED, reason="it is running")
def test_the_script_goes_on_after_a_part_fails(tmp_path, pytestconfig):
    (tmp_path / "lang").mkdir()
    (tmp_path / "python3").write_text('#!/bin/sh\necho "ran $1"\n[ "$1" != egs/gpu/bench_job.py ]\n')
    (tmp_path / "python3").chmod(0o755)
    environment = os.environ | {"DATA": str(tmp_path), "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([pytestconfig.rootpath / "egs/gpu/run.sh"], env=environment, capture_output=True, text=True)
    scripts = re.findall(r"^ran (\S+\.py)", done.stdout, re.M)
    assert len(scripts) == 7 and scripts[0].endswith("launch.py")
    assert all((pytestconfig.rootpath / script).exists() for script in scripts)
    assert done.returncode == 1 and re.findall("The part `(.*)` failed", done.stdout) == ["job"]


def test_the_example(pytestconfig):
    (example,) = re.findall("```python\n(.*?)```", (pytestconfig.rootpath / "docs/gpu.md").read_text(), re.S)
    exec(example, {})
