"""The solvers for a penalty with an L1 part. Only they need numba."""
