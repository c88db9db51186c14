"""The stakeholder report: its measurements, its content, and a writer for each file format."""
