"""From a best path to a result: words and times, confidence, and whether to accept."""
