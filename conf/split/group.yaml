# Random splits that keep each group of split.column whole.
scheme: group
column: null
repeats: 20
test_size: 0.35
