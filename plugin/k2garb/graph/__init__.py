"""From a language to the graph that the search runs on."""
