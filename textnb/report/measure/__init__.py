"""Data and models to results."""
