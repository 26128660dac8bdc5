"""Signs that a score should not be taken at face value."""

Check = tuple[str, str]  # a stable code, and a sentence with its remedy
