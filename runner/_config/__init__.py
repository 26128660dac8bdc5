"""From arguments and YAML to a validated Experiment."""
