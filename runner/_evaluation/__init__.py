"""The metrics, and the verdict on which Candidates differ."""
