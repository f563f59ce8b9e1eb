"""Texts to terms and sparse rows. Start at `tokenizer.py`."""
