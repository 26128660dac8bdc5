# Wisconsin diagnostic breast cancer: 569 rows, 2 classes.
builtin: wdbc
