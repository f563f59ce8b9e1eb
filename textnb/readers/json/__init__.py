"""JSON and JSON Lines. Start at `read.py`."""
