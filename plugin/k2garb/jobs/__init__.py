"""Work over many cuts: streamed, resumable, and split across processes or a cluster."""
