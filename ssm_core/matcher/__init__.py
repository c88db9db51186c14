"""Scoring and explaining raw text: the only entry point to every model."""
