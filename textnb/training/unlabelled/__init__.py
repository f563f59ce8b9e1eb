"""Training from a few labels or descriptions and a pool of unlabelled texts. Start at `train.py`."""
