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
    "regex",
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
    "gruut-lang-en": ("*/espeak/*", "*/g2p/*", "*/pos/*"),
    "wordfreq": ("*/data/*_[!e]*", "*/data/*_e[!n]*", "*/data/_*"),
    "ftfy": (),
    "langcodes": (),
    "locate": (),
    "wcwidth": (),
    "silero-vad": ("*.jit", "*.safetensors", "*/silero_vad.onnx", "*_op15.onnx"),
}
"""Each library, with the large files of it that are left behind."""
