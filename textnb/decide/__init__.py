"""Calibration, priors, costs, thresholds and metrics. Which model gave the scores is unknown."""
