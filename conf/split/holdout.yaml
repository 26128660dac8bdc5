# Test on a second file, split.test_path.
scheme: holdout
test_path: null
force: false
