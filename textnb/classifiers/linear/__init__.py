"""Logistic regression and the linear SVM. Start at `logistic.py`."""
