"""Nearest neighbours and kernel densities. Start at `knn.py`."""
