"""From an Experiment to Results: planning, the cache and the engines."""
