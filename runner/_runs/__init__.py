"""The Run folder: writing it, reading it and its saved model."""
