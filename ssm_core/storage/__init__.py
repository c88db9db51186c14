"""Every stored format: checkpoints, data sets, notes and training runs."""
