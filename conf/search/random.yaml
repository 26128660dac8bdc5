# Candidates sampled at random from interval(...) ranges, and raced.
kind: random
budget: null
trials: null
ensemble: false
portfolio: null
