"""The solvers for a penalty with an L1 part. Only they need numba."""


def load_solver(l1_ratio: float) -> None:
    """Compile or load the kernel if this penalty needs it, so that no fit's time includes that."""
    if l1_ratio > 0:
        from algorithms._linear.lasso.quadratic import compile_kernel

        compile_kernel()
