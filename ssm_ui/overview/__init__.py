"""Parts of the Overview page. Importing them loads no torch."""
