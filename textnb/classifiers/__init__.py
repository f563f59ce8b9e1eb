"""One folder a family, each with its formulas, its saved state and its training. `methods.py` lists them."""
