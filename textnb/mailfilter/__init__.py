"""One message in, the same message with a verdict out."""
