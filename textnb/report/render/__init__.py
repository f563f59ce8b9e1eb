"""Results to sentences, terminal text and a web page."""
