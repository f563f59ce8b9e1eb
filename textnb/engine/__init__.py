"""One pass over the data on any number of workers (`job.py`), its sample, its related records, and folds."""
