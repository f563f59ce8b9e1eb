"""Classes that follow scikit-learn's conventions, without depending on it."""
