"""Bayes classifiers on the columns of a table.

Training samples the rows (`passes`), chooses each column's likelihood or bins (`kinds`, `likelihood_choice`), and
counts what the resulting `layout` says. `base` has what every classifier here then does with the counts.

- `categorical` and `mixed`: `naive`, with its formulas in `likelihoods`; `with_text` adds a model of the words.
- `network`: `network`, with the user's `graph`, exact `inference` by `elimination`, and `query`.
- `tan`: `tan` is such a network over a learned `tree`; on text, its variables are `term_presence`.
"""
