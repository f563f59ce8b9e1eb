"""Counts, moments and tables that add. Classes are numbers here; text and files are unknown."""
