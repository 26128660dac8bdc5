"""Trees and forests: the kernels, the fitted value and the estimators."""
