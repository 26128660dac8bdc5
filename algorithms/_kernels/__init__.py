"""What the compiled models share: compiling, threads and keyed random numbers."""
