"""Fast, self-tuning, calibrated Bayes classifiers for text, mail and tables."""
