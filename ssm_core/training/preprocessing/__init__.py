"""Augmentation, splitting, embedding tables and the arrays that the trainer reads."""
