"""Bayes classifiers on a table's columns: naive (`naive.py`), tree-augmented (`tan.py`) or any network."""
