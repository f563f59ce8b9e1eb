"""Each `--method`: records, a statistic and a model's mathematics, put together. One family a file."""
