"""Histogram gradient boosting. `layout.py` defines the terms."""
