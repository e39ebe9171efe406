"""Write a cut manifest for each test condition. Every supervision's ``part`` is ``tune`` or ``report``."""

from pathlib import Path

import click
from lhotse import CutSet

from k2garb.audio.files import audio_files, labelled_cut
from k2garb.corpus.recipes.an4 import prepare_an4
from k2garb.corpus.recipes.coffee import download_coffee, prepare_coffee
from k2garb.corpus.recipes.conditions import with_noise, with_side_talk
from k2garb.manifests.jsonl import write_manifest

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def halves(folder: Path) -> CutSet:
    """The first half of a folder's clips is for tuning. None is a command."""
    files = audio_files(folder)
    files.sort(key=lambda path: path.stem.partition("-")[2])  # Sentence numbers, so both parts have each reader.
    parts = ["tune" if 2 * index < len(files) else "report" for index in range(len(files))]
    return CutSet.from_cuts(labelled_cut(f, intent=None, part=p) for f, p in zip(files, parts, strict=True))


@click.command()
@click.option("--coffee", type=FOLDER, help="The corpus; downloaded if not given.")
@click.option("--offtopic", type=FOLDER, help="Holds speech/ and noise/: any clips that are no command.")
@click.option("--an4", type=FOLDER, help="AN4, for one-word commands and more off-topic speech.")
@click.option("--snr", type=float, multiple=True, default=range(6, 25, 3))
@click.option("--work", type=Path, default=".", help="Gets data/ and download/.")
def main(coffee: Path | None, offtopic: Path | None, an4: Path | None, snr: list[float], work: Path) -> None:
    out = work / "data"
    coffee = coffee or download_coffee(work / "download")
    clean = prepare_coffee(coffee)
    for cut in clean:
        cut.supervisions[0].part = "tune" if cut.id[0] in "0123" else "report"
    conditions = {"clean": clean}
    kitchen = labelled_cut(next(f for f in audio_files(coffee / "data/noise") if f.stem == "kitchen"))
    for level in snr:
        conditions[f"kitchen{level:g}"] = with_noise(clean, kitchen, level, out / "audio")
    if offtopic:
        speech = halves(offtopic / "speech")
        conditions["offtopic"] = [*speech, *halves(offtopic / "noise")]
        conditions["side_talk"] = []
        for part in ("tune", "report"):
            orders, asides = ([c for c in cuts if c.supervisions[0].part == part] for cuts in (clean, speech))
            conditions["side_talk"] += with_side_talk(orders, asides, out / "audio")
    if an4:
        conditions["an4"] = [cut for cuts in prepare_an4(an4).values() for cut in cuts]
        tuning = sorted({cut.supervisions[0].speaker for cut in conditions["an4"]})[::2]
        for cut in conditions["an4"]:
            cut.supervisions[0].part = "tune" if cut.supervisions[0].speaker in tuning else "report"
    for name, cuts in conditions.items():
        write_manifest(out / f"{name}.jsonl.gz", (cut.to_dict() for cut in cuts))


if __name__ == "__main__":
    main()
