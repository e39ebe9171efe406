"""The command line: one module a command, one library call each."""
