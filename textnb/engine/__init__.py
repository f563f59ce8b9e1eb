"""One pass over the data on any number of workers, its sample, and how records are held out.

The pass: `job.py`, `summary.py` and `sampling.py`. Which records are related: `related.py`, by `fingerprints.py` for
texts and `near_rows.py` for rows; `relatives.py` applies that to a sample. Folds: `folds.py` and `partition.py`.
"""
