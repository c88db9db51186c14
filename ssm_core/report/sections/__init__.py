"""Section builders. The title of each section states its finding."""
