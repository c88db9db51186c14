"""The tabs of the Your data page."""
