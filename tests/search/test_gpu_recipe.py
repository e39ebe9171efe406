"""egs/gpu at toy size, without the libraries that a bare GPU host lacks; and the example in docs/gpu.md."""

import os
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest

from tests.builders import character_model, speak
from tests.engines import SIMULATED

pytestmark = pytest.mark.cuda
ABSENT = ["k2", "lhotse", "kaldifst", "hassil", "unicode_rbnf", "soundfile", "sentencepiece", "railroad"]


@pytest.mark.skipif(not SIMULATED, reason="run.sh runs the benchmark itself")
def test_the_benchmark_runs_on_a_bare_host(tmp_path, pytestconfig):
    pytest.importorskip("kaldifst", reason="preparing the inputs needs kaldifst")
    egs, model = pytestconfig.rootpath / "egs", character_model()
    orders = [speak(model, "brew a latte"), np.empty((0, 31)), speak(model, "i want a mocha")]
    runpy.run_path(str(egs / "gpu/prepare.py"))["prepare"](model.tokens, orders, tmp_path)
    code = f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); import bench; bench.main(bench.Path('.'))"
    path = os.pathsep.join(map(str, [egs / "gpu", egs / "speed"]))
    report = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, text=True
    )
    assert re.findall("^## (.*)", report, re.M) == ["Search", "Latency", "A whole job"]
    assert "| plain PyTorch | 2 |" in report


def test_the_example(pytestconfig):
    (example,) = re.findall("```python\n(.*?)```", (pytestconfig.rootpath / "docs/gpu.md").read_text(), re.S)
    exec(example, {})
