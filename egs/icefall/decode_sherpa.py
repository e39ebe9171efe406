"""Decode audio with an exported HLG.fst in sherpa-onnx, which needs nothing of k2garb."""

from pathlib import Path

import click
import sherpa_onnx
import soundfile


@click.command(help=__doc__)
@click.option("--model", required=True, help="A Zipformer's model.onnx.")
@click.option("--graph-dir", required=True, type=Path, help="From k2garb export --format openfst.")
@click.argument("files", nargs=-1, type=Path)
def main(model: str, graph_dir: Path, files: tuple[Path, ...]) -> None:
    recognizer = sherpa_onnx.OfflineRecognizer.from_zipformer_ctc(
        model, str(graph_dir / "tokens.txt"), ctc_graph=str(graph_dir / "HLG.fst")
    )
    words = (graph_dir / "words.txt").read_text("utf-8").split()[::2]
    for file in files:
        samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
        stream = recognizer.create_stream()
        stream.accept_waveform(rate, samples.mean(axis=1))
        recognizer.decode_stream(stream)
        click.echo(" ".join([file.stem, *(words[id] for id in stream.result.words)]))


if __name__ == "__main__":
    main()
