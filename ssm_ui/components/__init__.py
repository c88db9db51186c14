"""Widgets and HTML fragments that several pages use."""
