# Fisher's irises: 150 rows, 3 classes.
builtin: iris
