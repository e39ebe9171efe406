"""What a bare GPU host must have, and what prepare.py carries to it. The tests hide every other library."""

PYTHON = "3.12"

PRESENT = (
    "torch",
    "numba-cuda",
    "transformers",
    "onnxruntime",
    "scipy",
    "sentencepiece",
    "click",
    "rich",
    "pyyaml",
    "msgpack",
    "filelock",
    "pytest",
    "hypothesis",
)
"""These, and whatever they require."""

CARRIED = {
    "soundfile": (),
    "cffi": (),
    "pycparser": (),
    "rapidfuzz": (),
    "webencodings": (),
    "silero-vad": ("*.jit", "*.safetensors", "*/silero_vad.onnx", "*_op15.onnx"),
}
"""Each library, with the large files of it that are left behind."""
