"""A multilayer perceptron for tables, on numpy in float32."""
