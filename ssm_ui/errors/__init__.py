"""Components of the Errors page."""
