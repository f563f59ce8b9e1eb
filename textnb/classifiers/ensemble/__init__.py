"""Several classifiers as one. Start at `blend.py`."""
