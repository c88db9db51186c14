"""Nearest neighbours, the pair graph, clustering and TF-IDF ranking."""
