"""Perturbation rules that turn one question into a labelled pair."""
