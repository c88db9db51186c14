"""Recipes and the three steps of training: prepare, fit, finish."""
