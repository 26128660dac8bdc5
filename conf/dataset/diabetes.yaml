# Diabetes progression: 442 rows, regression.
builtin: diabetes
