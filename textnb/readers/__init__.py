"""Files, folders, pipes and Python's containers to batches of records. Start at `open.py`."""
