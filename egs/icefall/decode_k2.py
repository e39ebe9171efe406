"""Decode audio with an exported HLG.pt as icefall's scripts do. The three marked lines are the change."""

from pathlib import Path

import click
import k2
import torch
from lhotse import Fbank, Recording

from k2garb.export import GarbageColumns  # 1


@click.command(help=__doc__)
@click.option("--model", required=True, help="A Zipformer's jit_script.pt, which is run as a program.")
@click.option("--tokens", required=True, help="The model's tokens.txt.")
@click.option("--lang-dir", required=True, type=Path, help="From k2garb export --format k2.")
@click.argument("files", nargs=-1, type=Path)
@torch.no_grad()
def main(model: str, tokens: str, lang_dir: Path, files: tuple[Path, ...]) -> None:
    network = torch.jit.load(model, map_location="cpu").eval()
    graph = k2.Fsa.from_dict(torch.load(lang_dir / "HLG.pt"))
    words = k2.SymbolTable.from_file(lang_dir / "words.txt")
    add_garbage = GarbageColumns(lang_dir, tokens)  # 2

    for file in files:
        features = torch.from_numpy(Recording.from_file(file).resample(16000).to_cut().compute_features(Fbank()))
        encoded, lengths = network.encoder(features[None], torch.tensor([len(features)]))
        ctc_output = network.ctc_output(encoded)
        ctc_output = add_garbage(ctc_output)  # 3

        dense = k2.DenseFsaVec(ctc_output, torch.tensor([[0, 0, int(lengths)]], dtype=torch.int32))
        lattice = k2.intersect_dense_pruned(
            graph, dense, search_beam=30, output_beam=8, min_active_states=30, max_active_states=10000
        )
        best = k2.shortest_path(lattice, use_double_scores=True)
        click.echo(" ".join([file.stem, *(words[id] for id in best.aux_labels.tolist() if id > 0)]))


if __name__ == "__main__":
    main()
