"""One adapter for each file format. Each yields batches of cells."""
