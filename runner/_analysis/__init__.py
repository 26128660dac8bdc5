"""From Results to scores, verdicts and checks."""
