"""Records to what a classifier counts: terms, columns or vectors."""
