"""N-gram and class models, estimated from text and from grammars, and their word automata."""
