"""Small pieces that know nothing of classifiers."""
