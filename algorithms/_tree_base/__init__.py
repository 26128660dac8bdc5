"""What forests and boosters share above their kernels: the estimator base, and reading input."""
