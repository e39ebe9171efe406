"""What is done to audio before any acoustic model gets it."""
