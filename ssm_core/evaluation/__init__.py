"""Data set resolution, metrics, significance tests, curves, thresholds and recorded results."""
