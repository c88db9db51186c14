"""Normalising, tokenising, vocabularies and perturbation rules."""
