"""Which columns hold the text, the labels and the ids."""
