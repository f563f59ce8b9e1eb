"""The mail filter: a raw message to a record (`mime.py`, `records.py`), and its verdict back into it (`filter.py`)."""
