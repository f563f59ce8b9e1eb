"""CSV and TSV. Start at `read.py`."""
