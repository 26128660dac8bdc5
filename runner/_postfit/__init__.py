"""What is learned from test predictions: thresholds, calibration, weights and intervals."""
