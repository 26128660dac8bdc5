# Italian wines: 178 rows, 3 classes.
builtin: wine
