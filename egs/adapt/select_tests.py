"""Write the test sets: the ``report`` orders, clean and at 6 dB, and AN4's test utterances.

Usage: select_tests.py WORK
"""

import sys
from pathlib import Path

from k2garb.manifests.jsonl import Entry, read_manifest, write_manifest


def is_test(name: str, cut: Entry) -> bool:
    if name == "an4":
        return "an4test_clstk" in Path(cut["recording"]["sources"][0]["source"]).parts
    return cut["supervisions"][0]["custom"]["part"] == "report"


if __name__ == "__main__":
    data = Path(sys.argv[1], "data")
    for name in ("kitchen6", "clean", "an4"):
        cuts = read_manifest(data / f"{name}.jsonl.gz")
        write_manifest(data / f"test/{name}.jsonl.gz", (cut for cut in cuts if is_test(name, cut)))
