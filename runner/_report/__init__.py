"""The report, derived from a Run folder alone."""
