"""Statistics to parameters, and arrays to scores. One family a file; text and files are unknown."""
