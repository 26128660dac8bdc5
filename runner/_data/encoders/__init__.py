"""The Encoders, which turn a table's features into the numbers that a model takes."""
