"""The sentences of the Notices about rows that are given to a trained model."""
