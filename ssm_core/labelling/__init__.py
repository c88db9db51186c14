"""Active learning: which pairs to label next, and a queue that stores the decisions."""
