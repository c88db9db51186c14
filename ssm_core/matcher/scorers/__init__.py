"""Implementations of `PairScorer`, one module for each kind of model."""
