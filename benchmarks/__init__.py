"""Speed as ratios to peers, and the calibration of the verdict."""
