"""Searching a transducer: a beam of token sequences, each of whose texts is read through a graph of letters."""
