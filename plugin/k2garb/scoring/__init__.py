"""Scoring: sclite's alignment, the GARB-aware one, understanding, and a hook for more metrics.

Start from :func:`score`. ``writers`` has other tools' formats, and ``page`` the HTML report.
"""

from k2garb.scoring.alignment import Alignment, Step
from k2garb.scoring.calibration import expected_calibration_error, reliability
from k2garb.scoring.comparison import Comparison, Utterance, align
from k2garb.scoring.metric import Metric
from k2garb.scoring.normalise import Conventions
from k2garb.scoring.readers import read_transcripts
from k2garb.scoring.report import Report, score
from k2garb.scoring.significance import Resampling
from k2garb.scoring.subsets import by_seen
from k2garb.scoring.word_metrics import WordErrors

__all__ = [
    "Alignment",
    "Comparison",
    "Conventions",
    "Metric",
    "Report",
    "Resampling",
    "Step",
    "Utterance",
    "WordErrors",
    "align",
    "by_seen",
    "expected_calibration_error",
    "read_transcripts",
    "reliability",
    "score",
]
