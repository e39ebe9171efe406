"""A language's n-gram, for other toolkits."""

from pathlib import Path

from k2garb.export.folder import write_export
from k2garb.files import Pathlike
from k2garb.language.language import Language
from k2garb.lm_tools import models


def export_arpa(language: Language, folder: Pathlike) -> list[Path]:
    """Write the main n-gram as ``lm.arpa``, and any classes as SRILM's ``lm.classes``. Return the files."""
    return write_export(folder, "arpa", lambda scratch: models.export_arpa(language, scratch / "lm.arpa"))
