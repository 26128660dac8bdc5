"""A declarative experiment runner for tabular machine learning."""
