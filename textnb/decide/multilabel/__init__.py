"""Calibration and decisions when a record has any number of labels."""
