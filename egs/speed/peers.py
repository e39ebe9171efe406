"""Other decoders, run on one of our graphs. Each takes ``(frames, columns)`` matrices with garbage columns.

A peer is set up for a beam outside the clock, and returns a job that gives each utterance's word ids.
"""

from collections.abc import Callable, Sequence

import numpy as np

from k2garb.fsa import Fsa
from k2garb.fsa.k2 import to_k2
from k2garb.fsa.openfst import to_openfst

Job = Callable[[], list[list[int]]]


def faster_decoder(fsa: Fsa, matrices: Sequence[np.ndarray], beam: float, max_active: int) -> Job:
    """kaldi-decoder's FasterDecoder, one object for all utterances."""
    import kaldi_decoder
    import kaldifst

    graph = kaldifst.StdConstFst(to_openfst(fsa))
    options = kaldi_decoder.FasterDecoderOptions(beam=beam, max_active=max_active)
    decoder = kaldi_decoder.FasterDecoder(graph, options)
    decodables = [kaldi_decoder.DecodableCtc(matrix) for matrix in matrices]

    def job(keep_alive: object = graph) -> list[list[int]]:
        words = []
        for decodable in decodables:
            decoder.decode(decodable)
            words.append(kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2])
        return words

    return job


def k2_decoder(fsa: Fsa, matrices: Sequence[np.ndarray], beam: float, max_active: int, batch: int = 32) -> Job:
    """``k2.intersect_dense_pruned`` and ``k2.shortest_path``, in batches, with a narrow lattice beam."""
    import k2
    import torch

    torch.set_num_threads(1)
    graph = k2.create_fsa_vec([to_k2(fsa)])
    batches = []
    for start in range(0, len(matrices), batch):
        lengths = np.array([len(matrix) for matrix in matrices[start : start + batch]])
        segments = np.stack([0 * lengths, lengths.cumsum() - lengths, lengths], axis=1).astype(np.int32)
        scores = torch.from_numpy(np.concatenate(matrices[start : start + batch]))
        batches.append(k2.DenseFsaVec(scores[None], torch.from_numpy(segments)))

    def job() -> list[list[int]]:
        words = []
        for dense in batches:
            best = k2.shortest_path(k2.intersect_dense_pruned(graph, dense, beam, 1.0, 0, max_active), True)
            shape = best.arcs.shape().remove_axis(1)
            words += k2.RaggedTensor(shape, best.aux_labels.contiguous()).remove_values_leq(0).tolist()
        return words

    return job
