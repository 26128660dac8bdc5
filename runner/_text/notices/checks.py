"""The sentences of the Notices about the checks."""
