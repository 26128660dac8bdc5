# Train on the past, in the order of split.column.
scheme: time
column: null
repeats: 5
test_size: 0.35
gap: 0
horizon: null
