"""Entry points for error analysis, slices, duplicate detection and FAQ search."""
