# Candidates sampled from interval(...) ranges near the best so far, and raced.
kind: tpe
budget: null
trials: null
ensemble: false
portfolio: null
