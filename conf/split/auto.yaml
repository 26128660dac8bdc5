# Random splits of independent rows; else by time or by subject, as the data shows.
scheme: auto
column: null
repeats: null
test_size: 0.35
stratify: true
folds: null
gap: null
horizon: null
