# Handwritten digits, 8 x 8: 1,797 rows, 10 classes.
builtin: digits
