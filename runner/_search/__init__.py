"""Choosing what to fit next."""
