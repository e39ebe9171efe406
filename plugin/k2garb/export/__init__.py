"""Languages and graphs, written for icefall, k2, kaldi-decoder, sherpa-onnx and n-gram toolkits."""

from k2garb.export.arpa import export_arpa
from k2garb.export.garbage_columns import GarbageColumns
from k2garb.export.k2 import export_k2
from k2garb.export.openfst import export_openfst

__all__ = ["GarbageColumns", "export_arpa", "export_k2", "export_openfst"]
