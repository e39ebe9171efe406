"""Finding audio files, and reading them as samples."""
