"""A multilayer perceptron for tables, in float32. Fitting has one kernel, and predicting none."""
