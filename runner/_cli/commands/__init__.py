"""One module a command. Each has `execute`, which returns the exit status."""
