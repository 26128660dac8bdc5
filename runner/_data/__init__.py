"""From a file or a frame to a Dataset, its Splits and its preprocessing."""
