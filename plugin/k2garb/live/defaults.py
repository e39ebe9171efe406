"""The default timing of turns, where the command line can read it without importing anything heavy."""

from k2garb.result import Seconds

PAUSE: Seconds = 1.2
COMPLETE_PAUSE: Seconds = 0.8
NO_INPUT: Seconds = 10.0
LONGEST: Seconds = 30.0
