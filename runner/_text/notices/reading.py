"""The sentences of the Notices about opening a file and gathering its rows."""
