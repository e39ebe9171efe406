"""Write all that run.sh needs and a bare GPU host cannot make."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from functools import partial
from importlib.metadata import Distribution, distribution
from itertools import islice
from pathlib import Path

import click
import host
import numpy as np

from k2garb import K2garbError, Language, load_grammar
from k2garb.acoustic import DEFAULT_MODEL
from k2garb.hub import Checkpoint

GRAMMAR = Path(__file__).parents[1] / "coffee/coffee.jsgf"
ORDERS = 48  # Of each condition, at about 0.4 MB each.
PLATFORMS = ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64")


def write_model(folder: Path, out: Path) -> None:
    """Write the language, and the model's files without its weights."""
    Language.from_grammar(load_grammar(GRAMMAR)).save(out / "lang")
    (out / "model").mkdir(exist_ok=True)
    for file in folder.glob("*.json"):
        shutil.copyfile(file, out / "model" / file.name)


def write_orders(orders: Iterable[tuple[Path, np.ndarray]], out: Path) -> None:
    """Write each order's audio file, and the posteriors that the real model gave it."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    posteriors = {}
    for number, (audio, log_probs) in enumerate(islice(orders, ORDERS)):
        shutil.copyfile(audio, out / (name := f"{number:02d}{audio.suffix}"))
        posteriors[name] = log_probs.astype(np.float16)
    np.savez_compressed(out / "posteriors.npz", **posteriors)


def read_orders(manifest: Path) -> Iterator[tuple[Path, np.ndarray]]:
    from lhotse import load_manifest_lazy

    for cut in load_manifest_lazy(manifest):
        if not cut.has_custom("posteriors"):
            raise K2garbError(f"The cuts of {manifest} have no posteriors", remedy="Run k2garb posteriors on them")
        yield Path(cut.recording.sources[0].source), cut.load_posteriors()


def write_libraries(target: Path, python: str) -> None:
    """Join the carried libraries, at the versions that are installed here, in one archive."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, left_behind in host.CARRIED.items():
            for path, read in library_files(distribution(name), python):
                if not any(fnmatch(path, pattern) for pattern in ("*.pyc", "../*", *left_behind)):
                    archive.writestr(path, read())


def library_files(library: Distribution, python: str) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Yield a pure library's files as they are installed, and a compiled one's from its wheel for the host."""
    if "-none-any" in library.read_text("WHEEL"):
        yield from ((str(file), file.read_binary) for file in library.files)
        return
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:", "-d", folder]
        download += [f"--python-version={python}", *(f"--platform={name}" for name in PLATFORMS)]
        subprocess.run([*download, f"{library.name}=={library.version}"], check=True)
        with zipfile.ZipFile(next(Path(folder).iterdir())) as wheel:
            yield from ((path, partial(wheel.read, path)) for path in wheel.namelist())


@click.command()
@click.argument("clean", type=click.Path(exists=True, path_type=Path))
@click.argument("noisy", type=click.Path(exists=True, path_type=Path))
@click.option("--python", default=host.PYTHON, show_default=True, help="The version of Python on the GPU host.")
@click.option("--out", type=Path, default=Path(__file__).parent / "data")
def main(clean: Path, noisy: Path, python: str, out: Path) -> None:
    """CLEAN and NOISY are cut manifests of coffee orders, with the default model's posteriors."""
    try:
        write_model(Checkpoint.find(DEFAULT_MODEL).folder, out)
        write_orders(read_orders(clean), out / "clean")
        write_orders(read_orders(noisy), out / "noisy")
    except K2garbError as error:
        raise click.ClickException(str(error)) from error
    write_libraries(out / "libraries.zip", python)


if __name__ == "__main__":
    main()
