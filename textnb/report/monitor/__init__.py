"""A trained model on data with no labels: what the data holds, whether it has drifted, and what to label next."""
