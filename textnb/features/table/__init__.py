"""How a model reads a table: its `schema` of columns, found by `numeric`, `codes` and `outliers`."""
