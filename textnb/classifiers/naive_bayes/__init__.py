"""Naive Bayes on text: the textbook models (`textbook.py`), the default (`tuned.py`) and the one for mail."""
