"""Published corpora as Lhotse manifests."""
