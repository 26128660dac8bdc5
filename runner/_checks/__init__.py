"""Checks of the data, the splits, the scores and new rows."""
