# Repeated random splits.
scheme: random
repeats: 20
test_size: 0.35
stratify: true
