"""A table's columns as numbers and random variables."""
