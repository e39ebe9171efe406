"""Work over many cuts."""
