"""Audio files as Lhotse cuts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from k2garb.files import Pathlike

if TYPE_CHECKING:
    from lhotse import MonoCut

AUDIO_SUFFIXES = frozenset(
    {
        ".wav",
        ".flac",
        ".ogg",
        ".opus",
        ".mp3",
        ".m4a",
        ".aac",
        ".webm",
        ".aif",
        ".aiff",
        ".au",
        ".caf",
        ".sph",
    }
)


def audio_files(folder: Pathlike) -> list[Path]:
    """Return the audio files under a folder, sorted, without hidden ones."""
    return sorted(
        path
        for path in Path(folder).rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    )


def labelled_cut(path: Path, text: str | None = None, speaker: str | None = None, **custom: Any) -> "MonoCut":
    """Return a whole file as a cut named after it, with one supervision whose ``custom`` holds the labels."""
    from lhotse import Recording, SupervisionSegment

    cut = Recording.from_file(path.resolve()).to_cut()
    cut.supervisions = [
        SupervisionSegment(
            cut.id, cut.id, 0.0, cut.duration, cut.channel, text=text, speaker=speaker, custom=custom or None
        )
    ]
    return cut
