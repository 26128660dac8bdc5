"""The sentences of the Notices about reading a table's columns and its target."""
