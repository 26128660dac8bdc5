"""The sentences of the Notices about what a search had to leave undone."""
