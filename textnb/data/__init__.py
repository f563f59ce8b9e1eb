"""Records, their labels and their cells, as the rest of the package sees them."""
