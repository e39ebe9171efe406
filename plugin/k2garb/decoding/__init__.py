"""From log-probs to a result: the search, the verifier and the decision."""
