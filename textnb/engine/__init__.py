"""One pass over the data on any number of workers, the sample that it keeps, and its folds."""
