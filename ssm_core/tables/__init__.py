"""Table readers and writers for every supported format, independent of column roles."""
