"""MLflow, derived from a Run folder alone."""
