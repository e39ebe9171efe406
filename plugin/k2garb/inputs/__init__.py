"""What is recognised at run time: audio files, cuts, samples and stored posteriors."""
